#include <gmock/gmock.h>

#include <random>

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/abi/scan.h"
#include "link/arm/abi/veneer_code.h"

namespace piggy::link::arm {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr uint8_t kThumbCall = 10, kArmCall = 28, kThumbJump24 = 30, kThumbJump19 = 51;

template <class Unit>
Bytes code_of(std::initializer_list<uint32_t> units) {
  Bytes code;
  for (const uint32_t unit : units) append(code, bytes_of(Unit(unit)));
  return code;
}

int32_t addend_in(uint8_t type, const Bytes& code, uint32_t offset = 0) {
  return read_addend(type, code.data(), code.size(), offset);
}

TEST(ArmAbi, ReadsTheAddendsThatAnAssemblerLeaves) {
  EXPECT_EQ(addend_in(kArmCall, code_of<Le32>({0xebfffffe})), -8);
  EXPECT_EQ(addend_in(kArmCall, code_of<Le32>({0xfb000001})), 6);  // BLX has one more bit
  EXPECT_EQ(addend_in(kThumbCall, code_of<Le16>({0xf7ff, 0xfffe})), -4);
  EXPECT_EQ(addend_in(kPrel31, code_of<Le32>({0x7ffffff0})), -16);
  EXPECT_EQ(addend_in(kRel32, code_of<Le32>({1, 2}), 4), 2);
  EXPECT_EQ(addend_in(kRel32, code_of<Le32>({1, 2}), 5), 0);
}

TEST(ArmAbi, ABranchHoldsEveryOffsetWithinItsReachAndNoOther) {
  std::mt19937 random(1);
  for (const uint8_t number : {kArmCall, kThumbCall, kThumbJump24, kThumbJump19}) {
    const RelocationType& type = relocation_type(number);
    const int32_t reach = reach_of(type.field);
    const int32_t step = is_thumb(type.field) ? 2 : 4;
    Bytes code(4);
    for (int count = 0; count < 1000; ++count) {
      const int32_t offset = (static_cast<int32_t>(random() % (2U * reach)) - reach) & -step;
      ASSERT_TRUE(write_field(type, code.data(), offset)) << type.name << offset;
      ASSERT_EQ(read_addend(type, code.data()), offset) << type.name;
    }
    EXPECT_TRUE(write_field(type, code.data(), -reach)) << type.name;
    EXPECT_FALSE(write_field(type, code.data(), reach)) << type.name;
    EXPECT_FALSE(write_field(type, code.data(), -reach - step)) << type.name;
  }
}

TEST(ArmAbi, ScansCodeAndSkipsDataAndRelocatedBranches) {
  const Bytes code = code_of<Le16>({
      0x4802,          //  0: ldr r0, the word at 12
      0x4478,          //  2: add r0, pc
      0x4798,          //  4: blx r3
      0xe7fb,          //  6: b 0
      0xf7ff, 0xfffe,  //  8: bl, with a relocation
      0xe7fb, 0x0000,  // 12: data that looks like a branch
  });
  std::vector<bool> is_relocated(code.size());
  is_relocated[8] = true;
  const Scan scan = scan_code(code, {{0, 't'}, {12, 'd'}}, is_relocated);
  EXPECT_THAT(scan.jumps, ElementsAre(FieldsAre(6, 0)));
  EXPECT_THAT(scan.pointers, ElementsAre(FieldsAre(12, 0xe7fb, 6 + 0xe7fb)));
  EXPECT_THAT(scan.calls_through_registers, ElementsAre(4));
  EXPECT_THAT(scan.may_use_floats, ElementsAre());
}

TEST(ArmAbi, KnowsAVectorTableByItsJumps) {
  constexpr uint32_t kLoad = 0xe59ff018, kNop = 0xe320f000;
  EXPECT_THAT(read_vector_table(code_of<Le32>({0xea00000e, kLoad, 0xeafffffe, kLoad, 0, 0, 0, 0})),
              ElementsAre(FieldsAre(0, 64), FieldsAre(36, std::nullopt), FieldsAre(8, std::nullopt),
                          FieldsAre(44, std::nullopt)));
  EXPECT_THAT(read_vector_table(code_of<Le32>({kLoad, kLoad, kLoad, 0, 0, 0, 0, 0})),
              ElementsAre());
  EXPECT_THAT(read_vector_table(code_of<Le32>({kNop, kLoad, kLoad, kLoad, kLoad, 0, 0, 0})),
              ElementsAre());
}

TEST(ArmAbi, AManagedCallFillsTheRoomThatWasLeftForIt) {
  for (const Cortex cortex : {Cortex::v6m, Cortex::v7m, Cortex::bti, Cortex::v7ar}) {
    for (const bool wipes : {false, true}) {
      ManagedCall call{.function = 0x20000001, .overlay = 7, .enter = 0x200};
      if (wipes) call.wipe = 0x300;
      const Bytes code = assemble_managed_call(call, cortex, 0x100).value_or(VeneerCode()).bytes;
      ASSERT_EQ(code.size(), size_of_managed_call(cortex, wipes));
      EXPECT_EQ(load32(&code[code.size() - 8]), 7U);
      EXPECT_EQ(load32(&code[code.size() - 4]), 0x20000001U);
      EXPECT_FALSE(assemble_managed_call(call, cortex, 0x2000000));
    }
  }
}

}  // namespace
}  // namespace piggy::link::arm
