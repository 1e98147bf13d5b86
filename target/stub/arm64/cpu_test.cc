// The arm64 processor operations and page tables. An emulator has no caches, and ignores the memory
// attributes.
#include "stub/cpu.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "stub/arm64/system.h"
#include "stub/plan/placement.h"

namespace piggy::stub {
namespace {

using system::Register;
using testing::ElementsAre;

constexpr uint64_t kReservedOnes = 0x30c50830;
constexpr uint64_t kAllOn = kReservedOnes | 0x1005;
constexpr Address kGiB = 1024 * kMiB;

class Arm64Cpu : public testing::Test {
 public:
  static inline std::map<Register, uint64_t> registers;
  static inline std::vector<std::string> operations;
  static inline bool is_host;

 protected:
  static cpu::Core start(unsigned level, uint64_t control = kReservedOnes, bool as_host = false) {
    is_host = as_host;
    registers = {{Register::exception_level, level << 2},
                 {Register::main_id, 0x410fd034},
                 {Register::cache_type, 0x84448004},
                 {Register::memory_features, 0x1122},
                 {Register::more_memory_features, 0},
                 {level == 2 ? Register::el2_control : Register::el1_control, control}};
    operations.clear();
    return cpu::prepare();
  }

  static cpu::Ranges set_of(std::initializer_list<Range> list) {
    cpu::Ranges ranges;
    for (const Range& range : list) ranges.add(range);
    return ranges;
  }

  static Board all_ram() {
    Board board;
    board.banks.add({0, Address{1} << 48});
    return board;
  }

  // The attribute bits of the block or page that maps `address` to itself; 0 if there is none.
  uint64_t attributes_of(Address address) const {
    constexpr uint64_t kAddressBits = 0xfffffffff000;
    const uint64_t* table = tables;
    for (const unsigned shift : {39, 30, 21, 12}) {
      const uint64_t entry = table[(address >> shift) % 512];
      if ((entry & 3) != 3 || shift == 12) {
        return (entry & kAddressBits) == address >> shift << shift ? entry & ~kAddressBits : 0;
      }
      table = reinterpret_cast<const uint64_t*>(pointer_to(entry & kAddressBits));
    }
    return 0;
  }

  alignas(kPageSize) uint64_t tables[kPageTablesSize / 8];
};

TEST_F(Arm64Cpu, FlushesTheWorkspaceBeforeAndAfterFillingItAndThenAllThatItWrote) {
  const cpu::Core core = start(1);
  const Range workspace = {0x42000000, 0x42010000};
  const Range stack = {0x4200c000, 0x4200e000};
  const cpu::Ranges written = set_of({{0x40200000, 0x41000001}, workspace});
  cpu::start_cold(core, written, {}, workspace);
  cpu::turn_caches_on(core, workspace, true);
  cpu::turn_caches_off(core, written, stack);
  EXPECT_THAT(
      operations,
      ElementsAre("DSB", "invalidate I-cache", "DSB", "ISB", "EL1 control 0x30c51830", "ISB",
                  "flush 0x42000000-0x42010000 by 64",  //
                  "ISB", "invalidate EL1 TLB", "DSB", "ISB", "flush 0x42000000-0x42010000 by 64",
                  "EL1 control 0x30c51835",  //
                  "flush 0x40200000-0x41000100 by 64", "flush 0x42000000-0x42010000 by 64",
                  "flush 0x4200c000-0x4200e000 by 64", "EL1 control 0x30c51830",  //
                  "invalidate EL1 TLB", "DSB", "ISB", "DSB", "invalidate I-cache", "DSB", "ISB"));
  EXPECT_EQ(registers[Register::el1_table_control], 0x280900010U);
  EXPECT_EQ(registers[Register::el1_table_base], workspace.start);
}

TEST_F(Arm64Cpu, UsesOnlyTheRegistersOfEl2ThereAndTheirLayoutForAHost) {
  cpu::turn_caches_on(start(2, kReservedOnes | 1 << 19 | 1 << 1), {0x4000, 0x8000}, true);
  EXPECT_EQ(registers[Register::el2_control], kAllOn);
  EXPECT_EQ(registers[Register::el2_table_control], 0x80820010U);
  EXPECT_THAT(operations, testing::Not(testing::Contains(testing::HasSubstr("EL1"))));
  cpu::turn_caches_on(start(2, kReservedOnes, true), {0x4000, 0x8000}, true);
  EXPECT_EQ(registers[Register::el2_table_control], 0x280900010U);
}

TEST_F(Arm64Cpu, ClearsTheSecondTableControlWhereThereIsOne) {
  for (const auto& [level, second] :
       {std::pair{1, Register::el1_table_control2}, {2, Register::el2_table_control2}}) {
    const cpu::Core core = start(level);
    cpu::turn_caches_on(core, {0x4000, 0x8000}, true);
    EXPECT_FALSE(registers.contains(second));
    registers[Register::more_memory_features] = 0x101;
    registers[second] = 2;  // permissions are looked up in another register
    cpu::turn_caches_on(core, {0x4000, 0x8000}, true);
    EXPECT_EQ(registers[second], 0U);
  }
}

TEST_F(Arm64Cpu, CleansAndTurnsOffCachesThatTheLoaderLeftOn) {
  const cpu::Core core = start(2, kAllOn);
  cpu::start_cold(core, set_of({{0x1000, 0x2000}}), {0x3000, 0x4000}, {0x8000, 0x9000});
  EXPECT_THAT(operations,
              testing::IsSupersetOf({"flush 0x1000-0x2000 by 64", "flush 0x3000-0x4000 by 64"}));
  EXPECT_FALSE(cpu::caches_now(core).mmu);
}

TEST_F(Arm64Cpu, MapsOnlyItsOwnMemoryAsWriteBackAndNoDeviceAsCode) {
  constexpr Address kPort = 0x87e024000000;
  constexpr Address kHighRam = 1024 * kGiB;
  const cpu::Ranges cached =
      set_of({{2 * kGiB - kMiB, 2 * kGiB + 1}, Range::sized(kHighRam + 5 * kMiB, 8)});
  for (const unsigned level : {1, 2}) {
    cpu::build_page_tables(start(level), cached, all_ram(), kPort, address_of(tables));
    const uint64_t memory = level == 1 ? 0x705 : 0x745;
    const uint64_t device = level == 1 ? 0x60000000000401 : 0x40000000000441;
    for (const Address address : {2 * kGiB - 2 * kMiB, 2 * kGiB + kMiB, kHighRam + 4 * kMiB}) {
      EXPECT_EQ(attributes_of(address), memory) << address;
    }
    for (const Address address :
         {Address{0}, 2 * kGiB - 3 * kMiB, 2 * kGiB + 2 * kMiB, kHighRam, kPort}) {
      EXPECT_EQ(attributes_of(address), device) << address;
    }
  }
}

TEST_F(Arm64Cpu, MapsPagesWhereABlockWouldTakeInReservedMemoryOrLeaveItsBank) {
  Board board;
  board.banks.add({kGiB, kGiB + 7 * kMiB});
  board.reserved.add(Range::sized(kGiB, kMiB));
  const Range used = {kGiB + kMiB + 1, kGiB + 6 * kMiB + 1};
  cpu::build_page_tables(start(1), set_of({used}), board, 0, address_of(tables));
  EXPECT_EQ(attributes_of(kGiB + kMiB - 1), 0x60000000000403U);
  EXPECT_EQ(attributes_of(used.start), 0x707U);
  EXPECT_EQ(attributes_of(kGiB + 2 * kMiB), 0x705U);
  EXPECT_EQ(attributes_of(used.end - 1), 0x707U);
  EXPECT_EQ(attributes_of(used.end + kPageSize), 0x60000000000403U);
}

TEST_F(Arm64Cpu, CachesAllItsMemoryWhenTablesOfPagesRunOut) {
  cpu::Ranges cached;
  for (Address i = 0; i < 12; ++i) cached.add(Range::sized(i * kGiB / 4, 8));
  cpu::build_page_tables(start(1), cached, Board{}, 0, address_of(tables));
  for (const Range& range : cached) EXPECT_EQ(attributes_of(range.start) | 2, 0x707U);
}

TEST_F(Arm64Cpu, StaysWithinItsTablesWhenMemoryIsScattered) {
  cpu::Ranges cached;
  for (Address i = 0; i < 12; ++i) cached.add(Range::sized(i * 600 * kGiB, 8));
  cpu::build_page_tables(start(1), cached, all_ram(), 0, address_of(tables));
  EXPECT_EQ(attributes_of(0), 0x705U);
}

}  // namespace

uint64_t system::read(Register which) { return Arm64Cpu::registers.at(which); }

// HCR_EL2 is not among the registers, since what it reads proves nothing.
void system::write(Register which, uint64_t value) {
  if (Arm64Cpu::is_host && which == Register::el1_fault_address)
    which = Register::el2_fault_address;
  Arm64Cpu::registers[which] = value;
  if (which != Register::el1_control && which != Register::el2_control) return;
  Arm64Cpu::operations.push_back(
      fmt::format("EL{} control {:#x}", which == Register::el1_control ? 1 : 2, value));
}

void system::perform(Operation operation) {
  constexpr const char* kNames[] = {"DSB", "ISB", "invalidate I-cache", "invalidate EL1 TLB",
                                    "invalidate EL2 TLB"};
  Arm64Cpu::operations.emplace_back(kNames[static_cast<size_t>(operation)]);
}

void system::flush(const Lines& lines) {
  Arm64Cpu::operations.push_back(
      fmt::format("flush {:#x}-{:#x} by {}", lines.start, lines.end, lines.line_size));
}

void system::flush_and_switch(const Lines& stack, Register control, uint64_t value) {
  flush(stack);
  write(control, value);
}

}  // namespace piggy::stub
