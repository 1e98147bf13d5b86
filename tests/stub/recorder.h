// A 32-bit board on the host, for the stub's own code to boot. It records the processor operations,
// and plays the part of a cache that is as unkind as the architecture allows:
//
// - while the data cache is on, a store reaches RAM only when its line is flushed by address;
// - while the MMU is on, memory that the page tables do not make write-back cannot be touched.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "abi/zimage.h"
#include "base/bytes.h"
#include "stub/arm32/cp15.h"
#include "stub/plan/placement.h"

namespace piggy::test {

class Recorder {
 public:
  static constexpr stub::Address kRam = 0x40000000;
  static constexpr stub::Address kRamSize = 16 * stub::kMiB;
  static constexpr uint32_t kMachine = 0x1234;

  enum class Core { arm926, xscale, arm1176, cortex_a7, cortex_a9, cortex_a15 };

  explicit Recorder(Core core);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  void load(stub::Address address, ByteView content);
  // The same, but only into the cache, which the loader has left on.
  void leave_dirty(stub::Address address, ByteView content);
  ByteView at(stub::Address address, size_t size) const;
  // Runs to the kernel's entry or to a halt.
  void boot(stub::Address load_address, stub::Address parameters);

  std::map<stub::cp15::Register, uint32_t> registers;
  bool may_write_smp_bit = true;

  std::vector<std::string> operations;  // a run of equal ones is listed once
  std::string console;
  stub::Failure failure = stub::Failure::none;
  stub::Address entry = 0;
  stub::Address machine = 0;
  stub::Address parameters = 0;
  size_t bytes_lost_in_cache = 0;
  uint32_t control_while_unpacking = 0;
  stub::RangeSet<32> write_back;  // while unpacking

  // For the stand-ins of the processor's functions.
  void note(const std::string& operation);
  void write_control(stub::cp15::Register which, uint32_t value);
  void flush(const stub::cp15::Lines& lines);
  void flush_all();
  uint32_t count_cycles();

 private:
  bool is_write_back(stub::Address address);

  uint32_t cycles_ = UINT32_MAX - 1'500'000;  // it wraps while the stub counts
  stub::Range dirty_;
  Bytes behind_cache_;  // what RAM holds, while the cache is on
};

// A zImage without code, whose payload is not compressed. The sizes and parts are filled in.
Bytes zimage_around(ByteView image, abi::Descriptor descriptor, ByteView initrd = {});

}  // namespace piggy::test
