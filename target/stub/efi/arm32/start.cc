// A 32-bit Image knows nothing of boot services: that is in the kernel's own stub. So this one
// gathers what Linux needs, leaves the firmware, and enters the kernel as bootz does.
#include "stub/cpu.h"
#include "stub/efi/arm32/files.h"
#include "stub/efi/arm32/linux_tables.h"
#include "stub/efi/arm32/memory_map.h"
#include "stub/efi/launch.h"
#include "stub/plan/fdt_editor.h"
#include "stub/report.h"

namespace piggy::stub::efi {
namespace {

constexpr Guid kDeviceTree = {
    0xb1b621d5, 0xf19c, 0x41a5, {0x83, 0x0b, 0xd9, 0x15, 0x2c, 0x69, 0xaa, 0xe0}};
constexpr Guid kRuntimeProperties = {
    0xeb66918a, 0x7eef, 0x402a, {0x84, 0x2e, 0x93, 0x1d, 0x21, 0xc3, 0x8a, 0xe9}};

// Every kernel keeps this much RAM mapped, and some need their tree and initrd in it.
constexpr Address kLowMemory = 512 * kMiB;
constexpr Address kRoomForProperties = kKiB;
// For the regions that later allocations split off.
constexpr size_t kSpareRegions = 32;
constexpr uintptr_t kNoMachineNumber = UINTPTR_MAX;

// What the kernel will find in memory.
struct Handover {
  Address entry;
  Range kernel;  // with its first page tables and its bss
  Range initrd;
  Range tree;
  Range maps;
  Range stub;

  Address limit() const { return sum(kernel.start, kLowMemory); }
};

Status read_map(const Firmware& firmware, const Range& room, MemoryMap& map, size_t& key) {
  map = {room.start, room.size()};
  return firmware.boot().get_memory_map(&map.size, pointer_to(map.start), &key, &map.stride,
                                        &map.version);
}

// The first half is for the map, and the second for its regions that last.
Range allocate_maps(Firmware& firmware) {
  MemoryMap map;
  size_t key = 0;
  if (read_map(firmware, {}, map, key) != kBufferTooSmall) return {};
  return firmware.allocate(2 * (map.size + kSpareRegions * higher(map.stride, sizeof(Region))));
}

Range first_half(const Range& range) { return Range::sized(range.start, range.size() / 2); }

Failure place_kernel(Launch& launch, Handover& handover) {
  const abi::Descriptor& zimage = launch.zimage();
  const Address size = zimage.image_size + zimage.bss_size;
  handover.entry = zimage.kernel_address;
  if (handover.entry == 0) {
    const Range room = allocate_maps(launch.firmware);
    MemoryMap map;
    size_t key = 0;
    if (read_map(launch.firmware, room, map, key) != kSuccess) return Failure::no_room;
    handover.entry = lowest_place(map, launch.facts().ram_alignment, zimage.text_offset, size);
    if (handover.entry == 0) return Failure::kernel_outside_ram;
  }
  handover.kernel = launch.firmware.allocate(kFirstTablesSize + size, MemoryType::loader_data,
                                             Placement::exactly, handover.entry - kFirstTablesSize);
  return handover.kernel.empty() ? Failure::kernel_outside_ram : Failure::none;
}

// With none of these, the tree may name one that the loader has read, as GRUB's does.
Failure load_initrd(Launch& launch, Text line, Handover& handover) {
  Firmware& firmware = launch.firmware;
  if (has_word(line, "noinitrd")) return Failure::none;
  if (const Range carried = launch.carried_initrd(); !carried.empty()) {
    const Range room = firmware.allocate(carried.size(), MemoryType::loader_data,
                                         Placement::at_most, handover.limit());
    if (room.empty()) return Failure::no_room;
    __builtin_memcpy(pointer_to(room.start), pointer_to(carried.start), carried.size());
    handover.initrd = Range::sized(room.start, carried.size());
    return Failure::none;
  }
  Failure failure = read_offered_initrd(firmware, handover.limit(), handover.initrd);
  if (failure != Failure::none || !handover.initrd.empty()) return failure;
  failure = read_named_files(firmware, launch.program->device, line, "initrd=", handover.limit(),
                             handover.initrd);
  // The kernel's own stub goes on as well, and "initrd=ADDRESS,SIZE" is meant for the kernel.
  return failure == Failure::unreadable_file ? Failure::none : failure;
}

Failure find_tree(Launch& launch, Text line, SecureBoot secure_boot, Range& tree) {
  Firmware& firmware = launch.firmware;
  // Nobody has signed such a file.
  if (secure_boot == SecureBoot::off) {
    const Failure failure =
        read_named_files(firmware, launch.program->device, line, "dtb=", UINTPTR_MAX, tree);
    if (failure != Failure::none) return failure;
  } else if (Text name; take_option(line, "dtb=", name)) {
    firmware << "piggy: dtb= is ignored under Secure Boot\n";
  }
  if (tree.empty()) tree = {address_of(firmware.table(kDeviceTree)), UINTPTR_MAX};
  if (tree.start == 0) return Failure::no_tree;
  const Address size = fdt::size_of_tree(pointer_to(tree.start));
  if (size == 0 || size > tree.size()) return Failure::bad_tree;
  tree.end = tree.start + size;
  return Failure::none;
}

void choose(fdt::Editor& tree, const char* name, Address value, uint32_t cell_count = 1) {
  fdt::Cell cells[2];
  fdt::put_number(cells, value, cell_count);
  tree.set(tree.top_node("chosen"), name, cells, 4 * cell_count);
}

void choose_map(fdt::Editor& tree, const MemoryMap& map) {
  choose(tree, "linux,uefi-mmap-start", map.start, 2);
  choose(tree, "linux,uefi-mmap-size", map.size);
  choose(tree, "linux,uefi-mmap-desc-size", map.stride);
  choose(tree, "linux,uefi-mmap-desc-ver", map.version);
}

// A failed attempt may have stopped some drivers, after which only these two calls are allowed.
bool exit_boot_services(const Firmware& firmware, const Range& room, MemoryMap& map) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    size_t key = 0;
    if (read_map(firmware, room, map, key) == kSuccess &&
        firmware.boot().exit_boot_services(firmware.image(), key) == kSuccess) {
      return true;
    }
  }
  return false;
}

bool can_move(const Firmware& firmware) {
  constexpr uint32_t kSetsVirtualAddresses = 0x80;
  const auto* const properties = static_cast<const uint32_t*>(firmware.table(kRuntimeProperties));
  return properties == nullptr || (properties[1] & kSetsVirtualAddresses) != 0;
}

void move_firmware(const Firmware& firmware, const MemoryMap& map, bool stays, Address copies) {
  const MemoryMap runtime = assign_virtual_addresses(map, stays, copies);
  if (!stays && firmware.system().runtime->set_virtual_addresses(
                    runtime.size, runtime.stride, runtime.version, runtime.at(0)) != kSuccess) {
    withdraw_virtual_addresses(map);
  }
}

// Not inlined, so that all that it reads with the cache off is in its own frame.
[[noreturn, gnu::noinline]] void enter(const Handover& handover) {
  piggy_mask_interrupts();
  const Handover own = handover;
  const cpu::Core core = cpu::identify();
  cpu::Ranges touched;
  touched.add(own.kernel);
  touched.add(own.initrd);
  touched.add(own.tree);
  touched.add(own.maps);
  touched.add(own.stub);
  const Range stack = {address_of(&own) - kKiB, address_of(&own) + kKiB / 2};
  cpu::start_cold(core, touched, stack, Range::sized(own.kernel.start, kPageTablesSize));
  piggy_enter_kernel(own.entry, kNoMachineNumber, own.tree.start);
}

// Returns only while the firmware still runs.
Failure hand_over(Launch& launch, Text line, const Range& original, SecureBoot secure_boot,
                  Handover& handover) {
  Firmware& firmware = launch.firmware;
  const Address text_size = kMostBytesALetter * (line.end - line.start) + 1;
  const Address capacity = original.size() + text_size + kRoomForProperties;
  handover.tree = firmware.allocate(capacity + text_size, MemoryType::loader_data,
                                    Placement::at_most, handover.limit());
  if (handover.tree.empty()) return Failure::no_room;

  fdt::Editor tree(fdt::Tree(pointer_to(original.start)), pointer_to(handover.tree.start),
                   capacity);
  tree.drop_reservations();  // the firmware's map has what still holds
  if (!line.empty()) {
    uint8_t* const text = pointer_to(handover.tree.start + capacity);
    tree.set(tree.top_node("chosen"), "bootargs", text, to_utf8(line, text));
  }
  if (!handover.initrd.empty()) {
    choose(tree, "linux,initrd-start", handover.initrd.start);
    choose(tree, "linux,initrd-end", handover.initrd.end);
  }
  choose(tree, "linux,uefi-system-table", address_of(&firmware.system()), 2);
  choose(tree, "linux,uefi-secure-boot", static_cast<Address>(secure_boot));
  MemoryMap map;
  choose_map(tree, map);  // so that it cannot fail later
  if (!tree.succeeded()) return Failure::bad_tree;

  install_linux_tables(firmware);
  const bool stays = has_item(line, "efi=", "novamap") || !can_move(firmware);
  handover.maps = allocate_maps(firmware);
  if (handover.maps.empty()) return Failure::no_room;
  if (!exit_boot_services(firmware, first_half(handover.maps), map)) {
    launch.hook.call(abi::HookEvent::failure, Failure::refused);
    piggy_halt(static_cast<uint32_t>(Failure::refused));
  }
  choose_map(tree, map);
  move_firmware(firmware, map, stays, first_half(handover.maps).end);
  enter(handover);
}

}  // namespace

Failure start_kernel(Launch& launch) {
  const Text line = command_line_in(launch.program->options, launch.program->options_size);
  const SecureBoot secure_boot = secure_boot_of(launch.firmware);
  Handover handover = {.stub = Range::sized(launch.hook.stub, launch.zimage().stub_size)};
  Range tree;
  Failure failure = place_kernel(launch, handover);
  if (failure == Failure::none) failure = find_tree(launch, line, secure_boot, tree);
  if (failure == Failure::none) failure = launch.unpack_to(handover.entry);
  if (failure == Failure::none) failure = load_initrd(launch, line, handover);
  return failure == Failure::none ? hand_over(launch, line, tree, secure_boot, handover) : failure;
}

}  // namespace piggy::stub::efi
