#include <gmock/gmock.h>

#include <random>

#include "link/arm/abi/decode.h"
#include "link/arm/abi/instructions.h"
#include "link/arm/abi/managed_code.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/abi/scan.h"

namespace piggy::link::arm {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr uint8_t kThumbJump19 = 51;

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

TEST(ArmAbi, DecodesCodeAndSkipsData) {
  using Flow = Instruction::Flow;
  const Bytes code = code_of<Le16>({
      0x4802,          //  0: ldr r0, the word at 12
      0x4478,          //  2: add r0, pc
      0x4798,          //  4: blx r3
      0xe7fb,          //  6: b 0
      0xbf08,          //  8: it eq
      0x4770,          // 10: bxeq lr
      0xe7fb, 0x0000,  // 12: data that looks like a branch
  });
  const std::vector<Instruction> all = decode_code(code, {{0, 't'}, {12, 'd'}});
  ASSERT_EQ(all.size(), 6U);
  EXPECT_THAT(std::pair(all[1].use, all[1].address), FieldsAre(Instruction::Address::relative, 12));
  EXPECT_THAT(std::pair(all[2].flow, all[2].reg), FieldsAre(Flow::pointer_call, 3));
  EXPECT_THAT(std::pair(all[3].flow, all[3].address), FieldsAre(Flow::jump, 0));
  EXPECT_FALSE(all[3].may_go_on());
  EXPECT_EQ(all[5].flow, Flow::ret);
  EXPECT_TRUE(all[5].may_go_on());
}

TEST(ArmAbi, DoesNotTakeALoopOfHeliumForACall) {
  const Bytes code = code_of<Le16>({
      0xf040, 0xc805,  //  0: wls lr, r0, 14
      0xf040, 0xe001,  //  4: dls lr, r0
      0x3001,          //  8: adds r0, #1
      0xf00f, 0xc803,  // 10: le lr, 8
  });
  const std::vector<Instruction> all = decode_code(code, {{0, 't'}});
  ASSERT_EQ(all.size(), 4U);
  EXPECT_THAT(std::pair(all[0].flow, all[0].address), FieldsAre(Instruction::Flow::jump, 14));
  EXPECT_EQ(all[1].flow, Instruction::Flow::next);
  EXPECT_THAT(std::pair(all[3].flow, all[3].address), FieldsAre(Instruction::Flow::jump, 8));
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

TEST(ArmAbi, AnOverlaysVeneerEndsInItsWordsOrSaysThatTheManagerIsTooFar) {
  for (const Cortex cortex : {Cortex::v6m, Cortex::v7m, Cortex::bti, Cortex::v7ar}) {
    for (const Managed kind : {Managed::entry, Managed::call, Managed::pointer_call}) {
      const ManagedCode piece{.kind = kind, .manager = 0x200, .overlay = 7, .address = 0x20000001};
      const Bytes code = assemble_managed(piece, cortex, 0x100).value_or(VeneerCode()).bytes;
      ASSERT_GE(code.size(), 16U);
      EXPECT_EQ(load32(&code[code.size() - 8]), 7U);
      EXPECT_EQ(load32(&code[code.size() - 4]), 0x20000001U);
      EXPECT_FALSE(assemble_managed(piece, cortex, 0x2000000));
    }
  }
}

}  // namespace
}  // namespace piggy::link::arm
