#include "stub/plan/placement.h"

#include <gtest/gtest.h>

#include <random>

#include "abi/checksum.h"
#include "stub/inputs.h"
#include "stub/plan/fdt_editor.h"

namespace piggy::stub {
namespace {

constexpr Address kRam = 0x80000000;
constexpr Address kRamSize = 96 * kMiB;

abi::Descriptor random_zimage(std::mt19937& random) {
  abi::Descriptor zimage = {.cpu = abi::Cpu::armv7,
                            .image_size = static_cast<uint32_t>(1 + random() % (12 * kMiB)),
                            .bss_size = static_cast<uint32_t>(random() % (2 * kMiB)),
                            .text_offset = random() % 2 == 0 ? 0x8000U : 0x208000U,
                            .stub_size = 0x6000,
                            .decoder_workspace = static_cast<uint32_t>(random() % (200 * kKiB))};
  zimage.payload = {zimage.stub_size, 1 + zimage.image_size / 3};
  zimage.file_size = zimage.stub_size + round_up(zimage.payload.size, abi::kChecksumBlock);
  zimage.claimed_size = higher(zimage.bss_size, room_needed(zimage));
  return zimage;
}

TEST(Placement, NothingThatIsNeededIsEverOverwritten) {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    SCOPED_TRACE(round);
    const abi::Descriptor zimage = random_zimage(random);
    // Four things in a random order, often with no gap between them.
    Range things[4];
    const Address sizes[] = {zimage.file_size, 64 + random() % 90000, 1 + random() % (8 * kMiB),
                             1 + random() % kMiB};
    int order[] = {0, 1, 2, 3};
    std::shuffle(std::begin(order), std::end(order), random);
    Address next = kRam;
    for (const int i : order) {
      things[i] =
          Range::sized(round_up(next + random() % 2 * (random() % (8 * kMiB)), 4), sizes[i]);
      next = things[i].end;
    }
    Situation situation;
    situation.board.banks.add(Range::sized(kRam, kRamSize));
    situation.parts.parameters = things[1];
    situation.parameters_are_tree = random() % 2 == 0;
    situation.board.initrd = things[2];
    situation.board.reserved.add(things[3]);
    locate_zimage(zimage, things[0].start, situation);

    const Plan plan = plan_moves(situation);
    ASSERT_EQ(plan.failure, Failure::none);
    const Parts& from = situation.parts;
    const Parts& to = plan.parts;
    const Range sources[] = {from.payload, from.parameters, from.initrd, from.stub};
    const Range targets[] = {to.payload, to.parameters, to.initrd, plan.workspace};
    for (int i = 0; i < 4; ++i) {
      ASSERT_GE(targets[i].size(), sources[i].size());
      ASSERT_LE(targets[i].end, kRam + kRamSize);
      ASSERT_FALSE(targets[i].overlaps(situation.image));
      ASSERT_FALSE(targets[i].overlaps(things[3]));
      for (int j = 0; j < 4; ++j) {
        ASSERT_TRUE(i == j || !targets[i].overlaps(sources[j]));
        ASSERT_TRUE(i == j || !targets[i].overlaps(targets[j]));
      }
    }
    ASSERT_FALSE(plan.workspace.overlaps(from.stub));
    ASSERT_FALSE(to.stub.overlaps(situation.image));
    ASSERT_TRUE(to.stub == from.stub || plan.workspace.common_part(to.stub) == to.stub);
    ASSERT_FALSE(to.parameters.overlaps(situation.kernel));
    ASSERT_FALSE(to.initrd.overlaps(situation.kernel));
    ASSERT_TRUE(!situation.parameters_are_tree || to.parameters.start % 8 == 0);
    ASSERT_EQ(plan.workspace.start % kWorkspaceAlignment, 0U);
  }
}

// kexec loads the zImage at the kernel's address, and the initrd right after what the table claims.
TEST(Placement, StaysWithinWhatItClaims) {
  std::mt19937 random(2);
  for (int round = 0; round < 5000; ++round) {
    const abi::Descriptor zimage = random_zimage(random);
    Situation situation;
    locate_zimage(
        zimage,
        kRam + zimage.text_offset + 4 * (random() % 2) * (random() % (zimage.image_size / 4 + 1)),
        situation);
    const Plan plan = plan_moves(situation);
    ASSERT_LE(plan.workspace.end, situation.claimed_end) << round;
    ASSERT_LE(plan.parts.payload.end, situation.claimed_end) << round;
  }
}

// The zImage lies at the kernel's address, with whatever it carries behind the payload.
TEST(Placement, InPlaceKeepsTheLeadAndStaysWithinWhatItClaims) {
  std::mt19937 random(5);
  for (int round = 0; round < 20000; ++round) {
    SCOPED_TRACE(round);
    abi::Descriptor zimage = random_zimage(random);
    zimage.cpu = abi::Cpu::arm64;
    zimage.text_offset = 0;
    zimage.bss_size *= random() % 2;
    zimage.payload_lead = zimage.image_size - zimage.payload.size + 1 + random() % (256 * kKiB);
    if (random() % 2 == 0) {
      zimage.initrd = {zimage.file_size, static_cast<uint32_t>(1 + random() % (16 * kMiB))};
      zimage.file_size += round_up(zimage.initrd.size, abi::kChecksumBlock);
    }
    const Address appended_size = random() % 2 * (random() % 90000);
    zimage.claimed_size = higher(zimage.bss_size, room_needed(zimage, appended_size));

    Situation situation = {.parameters_are_tree = true,
                           .parameters_are_appended = appended_size != 0};
    situation.parts.parameters =
        appended_size != 0 ? Range::sized(kRam + zimage.file_size, appended_size)
                           : Range::sized(kRam + zimage.image_size + zimage.claimed_size, 5000);
    locate_zimage(zimage, kRam, situation);
    const Plan plan = plan_moves(situation);
    ASSERT_EQ(plan.failure, Failure::none);
    const Parts& from = situation.parts;
    const Parts& to = plan.parts;
    ASSERT_GE(to.payload.start, kRam + zimage.payload_lead);
    ASSERT_LE(higher(to.payload.end, plan.workspace.end), situation.claimed_end);
    for (const Range& other : {to.parameters, to.initrd, to.stub, plan.workspace}) {
      ASSERT_FALSE(other.overlaps(to.payload) || other.overlaps(from.payload) ||
                   other.overlaps(situation.image));
    }
    ASSERT_FALSE(plan.workspace.overlaps(from.initrd) || plan.workspace.overlaps(from.parameters));
  }
}

TEST(RangeSet, LosesNoAddressWhenItIsFull) {
  std::mt19937 random(3);
  RangeSet<4> set;
  std::vector<Range> added;
  for (int i = 0; i < 50; ++i) {
    added.push_back(Range::sized(random() % 100000, 1 + random() % 500));
    set.add(added.back());
    for (const Range& range : added) {
      ASSERT_NE(set.containing(range.start), nullptr);
      ASSERT_GE(set.containing(range.start)->end, range.end);
    }
  }
}

TEST(Checksum, SeesEveryFlippedBitAndEveryStuckLine) {
  const Bytes data = test::noise(4096, 1);
  const uint32_t sum = abi::checksum(data.data(), data.size());
  for (size_t bit = 0; bit < 8 * data.size(); bit += 3) {
    Bytes changed = data;
    changed[bit / 8] ^= 1 << bit % 8;
    ASSERT_NE(abi::checksum(changed.data(), changed.size()), sum);
  }
  for (size_t line = 0; line < 32; ++line) {
    Bytes changed = data;
    for (size_t at = line / 8; at < changed.size(); at += 4) changed[at] |= 1 << line % 8;
    ASSERT_NE(abi::checksum(changed.data(), changed.size()), sum);
  }
}

// The sanitizers see any step outside the two buffers.
TEST(Tree, ThatIsCorruptIsReadAndEditedWithinItsBounds) {
  const Bytes sound = test::compile_tree(R"(/memreserve/ 0x1000 0x1000; / { #address-cells = <2>;
      memory { device_type = "memory"; reg = <0 0 0x1000000>; }; chosen { bootargs = "ro"; };
      reserved-memory { a { reg = <0x2000 0x10>; status = "okay"; }; }; };)");
  const Bytes list = test::atag_list({4, atags::kMemory, 1, 2, 4, atags::kSerial, 3, 4}, "quiet");
  std::mt19937 random(4);
  int edited = 0;
  for (int round = 0; round < 20000; ++round) {
    Bytes tree = sound;
    for (int i = 0; i < 3; ++i) tree[8 + random() % (tree.size() - 8)] = random() >> random() % 32;
    if (fdt::size_of_tree(tree.data()) == 0) continue;
    Board board;
    read_board(fdt::Tree(tree.data()), board);
    Bytes copy(tree.size() + random() % 400);
    fdt::Editor editor(fdt::Tree(tree.data()), copy.data(), copy.size());
    atags::fold(reinterpret_cast<const atags::Tag*>(list.data()), true, editor);
    editor.move_reservation({0x1000, 0x2000}, {0x3000, 0x4000});
    edited += editor.succeeded();
  }
  EXPECT_GT(edited, 5000);
}

}  // namespace
}  // namespace piggy::stub
