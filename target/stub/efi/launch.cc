#include "stub/efi/launch.h"

#include "abi/checksum.h"
#include "stub/payload.h"
#include "stub/report.h"

extern "C" const uint8_t piggy_start[];

namespace piggy::stub::efi {
namespace {

Range with_padding(Address stub, const abi::Part& part) {
  return Range::sized(stub + part.offset, round_up(part.size, abi::kChecksumBlock));
}

const char* explain(Failure failure) {
  switch (failure) {
    case Failure::no_room: return "the firmware has too little free memory";
    case Failure::no_tree: return "the firmware has no device tree; name a file with dtb=";
    case Failure::unreadable_file: return "the device tree or the initrd could not be read";
    case Failure::refused: return "the firmware or the kernel's own EFI code refused to go on";
    default: return explanation_of(failure);
  }
}

Failure run(Launch& launch) {
  if (cpu::identify().architecture < launch.zimage().cpu) return Failure::core_too_old;
  if (launch.program == nullptr) return Failure::refused;
  launch.hook.call(abi::HookEvent::start);
  return start_kernel(launch);
}

}  // namespace

Failure Launch::unpack_to(Address image) {
  const Range workspace = firmware.allocate(zimage().decoder_workspace);
  if (workspace.empty()) return Failure::no_room;

  const cpu::Core core = cpu::identify();
  Console console(zimage());
  console << "Uncompressing Linux...";
  const Stopwatch stopwatch(zimage(), core);
  const Failure failure = unpack_payload({.payload = with_padding(hook.stub, zimage().payload),
                                          .initrd = with_padding(hook.stub, zimage().initrd)},
                                         image, workspace.start, hook);
  const Timing timing = stopwatch.stop();
  if (failure != Failure::none) return failure;
  console << " done, booting the kernel.\n";
  report_run(console, core, cpu::caches_now(core), timing, zimage().image_size);
  return Failure::none;
}

}  // namespace piggy::stub::efi

piggy::stub::efi::Status piggy_efi_main(piggy::stub::efi::Handle image,
                                        piggy::stub::efi::SystemTable* system) {
  using namespace piggy::stub;
  efi::Launch launch = {{image, *system}, nullptr, {address_of(piggy_start)}};
  launch.program = launch.firmware.protocol<efi::LoadedImage>(image);
  const Failure failure = efi::run(launch);

  const char* const explanation = efi::explain(failure);
  Console(launch.zimage()) << "\npiggy: error: " << explanation << "\n";
  launch.firmware << "piggy: error: " << explanation << "\n";
  launch.hook.call(piggy::abi::HookEvent::failure, failure);
  return failure == Failure::no_room ? efi::kOutOfResources : efi::kLoadError;
}
