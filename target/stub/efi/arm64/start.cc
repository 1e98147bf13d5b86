// An arm64 Image is an EFI program itself. The stub puts it in memory as the firmware would, and
// lets it take over the zImage's handle: its options, its device and the trust that it was given.
#include "stub/cpu.h"
#include "stub/efi/arm64/initrd_offer.h"
#include "stub/efi/launch.h"

namespace piggy::stub::efi {
namespace {

// Some firmware hands out memory that cannot run until it is asked, and then not be written.
void set_runnable(const Launch& launch, const Range& code, bool is_runnable) {
  auto* const memory = launch.firmware.any<MemoryAttributes>();
  if (memory == nullptr) return;
  if (launch.facts().code_is_writable == 0) {
    (is_runnable ? memory->set : memory->clear)(memory, code.start, code.size(), kReadOnly);
  }
  if (is_runnable) memory->clear(memory, code.start, code.size(), kNoExecution);
}

void enter(Launch& launch, Address image) {
  LoadedImage& program = *launch.program;
  const LoadedImage zimage = program;
  program.start = pointer_to(image);
  program.size = launch.facts().memory_end;
  using Entry = Status(Handle, SystemTable*);
  reinterpret_cast<Entry*>(pointer_to(image + launch.facts().entry))(launch.firmware.image(),
                                                                     &launch.firmware.system());
  program = zimage;
}

}  // namespace

Failure start_kernel(Launch& launch) {
  const abi::EfiFacts& facts = launch.facts();
  const Address text_offset = launch.zimage().text_offset;
  // Aligned as for booti, so that the kernel moves itself only to hide its address.
  const Range room = launch.firmware.allocate(
      Address{facts.ram_alignment} + text_offset + facts.memory_end, MemoryType::loader_code);
  if (room.empty()) return Failure::no_room;
  const Address image = round_up(room.start, facts.ram_alignment) + text_offset;
  if (const Failure failure = launch.unpack_to(image); failure != Failure::none) return failure;
  __builtin_memset(pointer_to(image + facts.stored_end), 0, facts.memory_end - facts.stored_end);

  const InitrdOffer offer(launch.firmware, launch.carried_initrd());
  if (offer.has_failed()) return Failure::refused;
  const Range code = Range::sized(image, facts.code_end).widened_to(kPageSize);
  cpu::publish_cached_code(code);
  set_runnable(launch, code, true);
  enter(launch, image);
  set_runnable(launch, code, false);
  return Failure::refused;
}

}  // namespace piggy::stub::efi
