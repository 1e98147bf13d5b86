#include "stub/recorder.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>

#include "abi/checksum.h"
#include "decode/none/none.h"
#include "stub/boot.h"
#include "stub/console.h"
#include "stub/cpu.h"
#include "stub/unpacker.h"

namespace piggy::test {
namespace {

using stub::Address;
using stub::pointer_to;
using stub::cp15::Register;

constexpr uint32_t kStubSize = 0x4000;
constexpr uint32_t kMmuAndDataCache = 5;

struct Stopped {};

Recorder* current = nullptr;

}  // namespace

Recorder::Recorder(Core core) {
  if (mmap(pointer_to(kRam), kRamSize, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != pointer_to(kRam)) {
    throw std::runtime_error("the recorder's RAM cannot be mapped");
  }
  std::memset(pointer_to(kRam), 0xa5, kRamSize);
  current = this;

  // The ID registers, from each core's manual.
  const auto identify = [this](uint32_t id, uint32_t cache_type, uint32_t cache_levels) {
    registers = {{Register::status, 0xd3},
                 {Register::main_id, id},
                 {Register::cache_type, cache_type},
                 {Register::cache_levels, cache_levels},
                 {Register::processor_features1, 0x11}};
  };
  switch (core) {
    case Core::arm926: identify(0x41069265, 0x1d152152, 0); break;
    case Core::xscale: identify(0x69054117, 0x0b1aa1aa, 0); break;
    case Core::arm1176: identify(0x410fb767, 0x1d152152, 0); break;
    case Core::cortex_a7: identify(0x410fc075, 0x84448003, 0x0a200023); break;
    case Core::cortex_a9: identify(0x413fc090, 0x83338003, 0x09200003); break;
    case Core::cortex_a15: identify(0x412fc0f1, 0x8444c004, 0x0a200023); break;
  }
}

Recorder::~Recorder() { munmap(pointer_to(kRam), kRamSize); }

void Recorder::load(Address address, ByteView content) {
  at(address, content.size());
  std::copy(content.begin(), content.end(), pointer_to(address));
}

void Recorder::leave_dirty(Address address, ByteView content) {
  load(address, content);
  dirty_ = stub::Range::sized(address, content.size());
}

ByteView Recorder::at(Address address, size_t size) const {
  return ByteView(pointer_to(kRam), kRamSize).slice(address - kRam, size);
}

void Recorder::boot(Address load_address, Address loaders_parameters) {
  if ((registers[Register::control] & kMmuAndDataCache) != 0) {
    flush_all();
    if (!dirty_.empty()) overwrite(behind_cache_, dirty_.start - kRam, Bytes(dirty_.size()));
  }
  try {
    piggy_boot(load_address, kMachine, loaders_parameters, load_address + kStubSize);
  } catch (const Stopped&) {
    mprotect(pointer_to(kRam), kRamSize, PROT_READ | PROT_WRITE);
  }
}

void Recorder::note(const std::string& operation) {
  if (operations.empty() || operations.back() != operation) operations.push_back(operation);
}

bool Recorder::is_write_back(Address address) {
  if (registers.contains(Register::hyp_table_base)) {
    const auto table =
        at(registers[Register::hyp_table_base] + 8 * (address >> 30), 8).read<Le64>(0);
    uint64_t entry = at((table & ~0xfffU) + 8 * (address >> 21 & 511), 8).read<Le64>(0);
    uint64_t expected = (address & 0xffe00000) | 0x401;
    if ((entry & 3) == 3) {
      entry = at((entry & ~0xfffU) + 8 * (address >> 12 & 511), 8).read<Le64>(0);
      expected = address | 0x403;
    }
    return (table & 3) == 3 && (entry & ~uint64_t{0xbfc}) == expected &&
           (registers[Register::hyp_attributes] >> 8 * (entry >> 2 & 7) & 0xff) == 0xff;
  }
  const auto section = at(registers[Register::table_base] + 4 * (address >> 20), 4).read<Le32>(0);
  if ((section & 3) == 1) {
    const auto page = at((section & ~0x3ffU) + 4 * (address >> 12 & 255), 4).read<Le32>(0);
    const bool is_inner_only = (page >> 6 & 7) == 4;
    return (page & 0xfffff003) == (address | 2) && (page >> 2 & 3) == (is_inner_only ? 1 : 3);
  }
  const bool is_inner_only = (section >> 14 & 1) != 0;
  return (section & 0xfff00003) == ((address & 0xfff00000) | 2) &&
         (section >> 2 & 3) == (is_inner_only ? 1 : 3);
}

void Recorder::write_control(Register which, uint32_t value) {
  const bool was_on = (registers[which] & kMmuAndDataCache) != 0;
  const bool is_on = (value & kMmuAndDataCache) != 0;
  registers[which] = value;
  note(is_on == was_on ? "I-cache on" : is_on ? "MMU and D-cache on" : "MMU and D-cache off");
  if (is_on && !was_on) {
    control_while_unpacking = value;
    flush_all();
    write_back.clear();
    for (Address page = kRam; page < kRam + kRamSize; page += stub::kPageSize) {
      if (is_write_back(page)) write_back.add(stub::Range::sized(page, stub::kPageSize));
    }
    mprotect(pointer_to(kRam), kRamSize, PROT_NONE);
    for (const stub::Range& range : write_back) {
      mprotect(pointer_to(range.start), range.size(), PROT_READ | PROT_WRITE);
    }
  } else if (was_on && !is_on) {
    mprotect(pointer_to(kRam), kRamSize, PROT_READ | PROT_WRITE);
    if (at(kRam, kRamSize) == behind_cache_) return;
    for (size_t i = 0; i < kRamSize; ++i)
      bytes_lost_in_cache += pointer_to(kRam)[i] != behind_cache_[i];
    load(kRam, behind_cache_);
  }
}

void Recorder::flush(const stub::cp15::Lines& lines) {
  note(fmt::format("flush {}-byte lines", lines.line_size));
  if (lines.start >= lines.end || (lines.start | lines.end) % (4 * lines.line_size) != 0) {
    throw std::runtime_error("the flush loop would not end");
  }
  if (behind_cache_.empty()) return;
  overwrite(behind_cache_, lines.start - kRam, at(lines.start, lines.end - lines.start));
}

uint32_t Recorder::count_cycles() {
  const uint32_t control =
      registers[Register::arm11_monitor_control] |
      (registers[Register::monitor_enables] >> 31 != 0 ? registers[Register::monitor_control] : 0);
  constexpr uint32_t kCyclesBetweenReads = 64'000'000;
  if ((control & 1) != 0)
    cycles_ += (control & 8) != 0 ? kCyclesBetweenReads / 64 : kCyclesBetweenReads;
  return cycles_;
}

void Recorder::flush_all() { behind_cache_ = at(kRam, kRamSize).copy(); }

Bytes zimage_around(ByteView image, abi::Descriptor descriptor, ByteView initrd) {
  Bytes file(kStubSize, 0x11);
  const auto add = [&file](ByteView content) {
    const auto offset = static_cast<uint32_t>(file.size());
    append(file, content);
    pad_to_multiple(file, abi::kChecksumBlock);
    return abi::Part{offset, static_cast<uint32_t>(content.size()),
                     abi::checksum(file.data() + offset, file.size() - offset)};
  };
  descriptor.payload = add(image);
  descriptor.initrd = add(initrd);
  descriptor.image_size = image.size();
  descriptor.stub_size = kStubSize;
  descriptor.file_size = file.size();
  descriptor.claimed_size = std::max<Address>(descriptor.bss_size, stub::room_needed(descriptor));
  overwrite(file, PIGGY_DESCRIPTOR_OFFSET, bytes_of(descriptor));
  return file;
}

}  // namespace piggy::test

namespace piggy::stub {

using test::current;

decode::Result unpack(const decode::Job& job, abi::Filter /*filter*/) {
  current->note("unpack");
  return decode::none::decode(job);
}

Console& Console::operator<<(const char* text) {
  if (exists()) current->console += text;
  return *this;
}
Console& Console::operator<<(uint32_t number) { return *this << std::to_string(number).c_str(); }
Console& Console::operator<<(Hex number) {
  return *this << fmt::format("{:#x}", number.value).c_str();
}

uint32_t cp15::read(Register which) {
  if (which == Register::auxiliary_control) current->note("read ACTLR");
  if (which == Register::cycles || which == Register::arm11_cycles) return current->count_cycles();
  if (which != Register::cache_size) return current->registers[which];
  // 32 KiB in 4 ways, then 512 KiB in 8 ways, both in lines of 64 bytes.
  return current->registers[Register::cache_selection] == 0 ? 0x700fe01a : 0x707fe03a;
}

void cp15::write(Register which, uint32_t value) {
  if (which == Register::control || which == Register::hyp_control) {
    return current->write_control(which, value);
  }
  if (which == Register::auxiliary_control) {
    current->note("write ACTLR");
    if (!current->may_write_smp_bit) throw std::runtime_error("undefined instruction");
  } else if (which == Register::monitor_enables) {
    value |= current->registers[which];
  } else if (which == Register::monitor_disables) {
    current->registers[Register::monitor_enables] &= ~value;
  } else if (which != Register::cache_selection && which != Register::monitor_control &&
             which != Register::arm11_monitor_control) {
    current->note("set up translation");
  }
  current->registers[which] = value;
}

void cp15::perform(Operation operation) {
  constexpr const char* kNames[] = {"invalidate I-cache",
                                    "invalidate I-cache four times",
                                    "invalidate branches",
                                    "invalidate D-cache",
                                    "flush D-cache",
                                    "flush while dirty",
                                    "invalidate TLB",
                                    "invalidate HYP TLB",
                                    "drain writes",
                                    "flush prefetch",
                                    "DSB",
                                    "ISB"};
  current->note(kNames[static_cast<size_t>(operation)]);
  if (operation == Operation::flush_all_data || operation == Operation::flush_while_dirty) {
    current->flush_all();
  }
}

uint64_t cp15::read_timer() {
  static uint64_t ticks = 0;
  return ticks += 2'400'000;
}

}  // namespace piggy::stub

using piggy::stub::cp15::Register;
using piggy::test::current;

void piggy_sweep_level(const piggy::stub::cp15::Level* level, bool clean) {
  const uint32_t lines =
      (level->last_set / level->set_step + 1) * (level->last_way / level->way_step + 1);
  current->note(fmt::format("{} L{}: {} KiB", clean ? "flush" : "invalidate",
                            level->selection / 2 + 1, lines * level->set_step / 1024));
}

void piggy_flush_lines(const piggy::stub::cp15::Lines* lines) { current->flush(*lines); }

// Lines are replaced in turn, so a cache's worth of misses drives out all that it held.
void piggy_read_lines(const piggy::stub::cp15::Lines* lines) {
  current->note("read lines");
  if (lines->end - lines->start >= 32 * piggy::stub::kKiB) current->flush_all();
}

void piggy_flush_and_switch(const piggy::stub::cp15::Lines* stack, uint32_t control,
                            PiggyControl which) {
  current->flush(*stack);
  current->note(which == PiggyControl::legacy ? "drain writes" : "DSB");
  current->write_control(which == PiggyControl::hyp ? Register::hyp_control : Register::control,
                         control);
  if (which != PiggyControl::legacy) current->note("ISB");
}

void piggy_try_auxiliary_control(uint32_t value) {
  current->note("try to write ACTLR");
  if (current->may_write_smp_bit) current->registers[Register::auxiliary_control] = value;
}

void piggy_call_on_stack(void* argument, void (*function)(void*), uintptr_t distance,
                         uintptr_t /*stack_top*/) {
  current->note(distance != 0 ? "jump to the moved stub" : "change stacks");
  function(argument);
  throw std::logic_error("the second half returned");
}

void piggy_enter_kernel(uintptr_t entry, uintptr_t machine, uintptr_t parameters) {
  current->note("enter the kernel");
  current->entry = entry;
  current->machine = machine;
  current->parameters = parameters;
  throw piggy::test::Stopped{};
}

void piggy_halt(uint32_t failure) {
  current->failure = static_cast<piggy::stub::Failure>(failure);
  throw piggy::test::Stopped{};
}

uint32_t piggy_checksum(const uint8_t* data, size_t size, uint32_t sum) {
  return piggy::abi::checksum(data, size, sum);
}
