// What the kernel finds in memory after the stub has run.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <libfdt.h>

#include "stub/inputs.h"
#include "stub/recorder.h"

namespace piggy::stub {
namespace {

using test::Recorder;

constexpr Address kRam = Recorder::kRam;
constexpr uint32_t kImageSize = 0x100000;
constexpr uint32_t kBssSize = 0x40000;
constexpr Address kKernelEnd = kRam + 0x8000 + kImageSize + kBssSize;
constexpr Address kAside = kRam + 8 * kMiB;
constexpr Address kHigh = kRam + 15 * kMiB;

std::string tree_source(const std::string& nodes, const std::string& reservations = "",
                        const std::string& banks = "0 0x40000000 0 0x1000000") {
  return fmt::format(R"({} / {{ #address-cells = <2>; #size-cells = <2>;
                            memory@40000000 {{ device_type = "memory"; reg = <{}>; }}; {} }};)",
                     reservations, banks, nodes);
}

std::string tree_with_initrd(Address start, size_t size) {
  return tree_source(
      fmt::format("chosen {{ linux,initrd-start = <{}>; linux,initrd-end = <{}>; }};", start,
                  start + size),
      fmt::format("/memreserve/ {} {};", start, size));
}

class Boot : public testing::Test {
 protected:
  Bytes zimage(uint32_t options = 0, ByteView initrd = {}) const {
    return test::zimage_around(image,
                               {.cpu = abi::Cpu::armv7,
                                .options = options | abi::kCheckPayload,
                                .bss_size = kBssSize,
                                .text_offset = 0x8000},
                               initrd);
  }

  void boot(ByteView file, Address load_address, Address parameters, Address ram = kRam) {
    board.load(load_address, file);
    board.boot(load_address, parameters);
    ASSERT_EQ(board.failure, Failure::none);
    EXPECT_EQ(board.bytes_lost_in_cache, 0U);
    EXPECT_EQ(board.machine, Recorder::kMachine);
    ASSERT_EQ(board.entry, ram + 0x8000);
    EXPECT_TRUE(board.at(board.entry, kImageSize) == image);
  }

  ByteView handed_tree() const {
    const ByteView tree = board.at(board.parameters, board.at(board.parameters, 8).read<Be32>(4));
    EXPECT_EQ(fdt_check_full(tree.data(), tree.size()), 0);
    return tree;
  }

  Address handed_initrd() const {
    const uint8_t* tree = handed_tree().data();
    const void* start =
        fdt_getprop(tree, fdt_path_offset(tree, "/chosen"), "linux,initrd-start", nullptr);
    return start != nullptr ? fdt32_ld(static_cast<const fdt32_t*>(start)) : 0;
  }

  void expect_tree(const std::string& source) const {
    EXPECT_EQ(test::source_of(handed_tree()), test::source_of(test::compile_tree(source)));
  }

  Recorder board{Recorder::Core::cortex_a15};
  const Bytes image = test::noise(kImageSize, 1);
  const Bytes initrd = test::noise(300'001, 2);
};

TEST_F(Boot, LeavesATreeAndAnInitrdRightBehindTheZImageAlone) {
  const Bytes file = zimage();
  const Address load_address = kRam + 4 * kMiB;
  const Address initrd_at = load_address + file.size();
  const Address tree_at = align_up(initrd_at + initrd.size(), 8);
  const Bytes tree = test::compile_tree(tree_with_initrd(initrd_at, initrd.size()));
  board.load(initrd_at, initrd);
  board.load(tree_at, tree);
  boot(file, load_address, tree_at);
  EXPECT_EQ(board.parameters, tree_at);
  EXPECT_TRUE(handed_tree() == tree);
  EXPECT_TRUE(board.at(initrd_at, initrd.size()) == initrd);
}

TEST_F(Boot, MovesATreeAndAnInitrdThatTheKernelWouldCover) {
  const Address initrd_at = kKernelEnd - 0x1235;
  board.load(initrd_at, initrd);
  board.load(kRam + 0x2000,
             test::compile_tree(tree_with_initrd(initrd_at, initrd.size()), "-S 8192"));
  boot(zimage(), kRam + 0x8000, kRam + 0x2000);
  EXPECT_GE(board.parameters, kKernelEnd);
  EXPECT_GE(handed_initrd(), kKernelEnd);
  EXPECT_TRUE(board.at(handed_initrd(), initrd.size()) == initrd);
  expect_tree(tree_with_initrd(handed_initrd(), initrd.size()));
}

TEST_F(Boot, KeepsClearOfReservedMemory) {
  const Range firmware = {kRam + 0x110000, kRam + 6 * kMiB};
  board.load(kHigh, test::compile_tree(tree_source(
                        R"(reserved-memory { #address-cells = <1>; #size-cells = <1>;
                             firmware@0 { reg = <0x40200000 0x400000>; }; };)",
                        "/memreserve/ 0x40110000 0xf0000;")));
  const Bytes before = board.at(firmware.start, firmware.size()).copy();
  boot(zimage(), kRam + 0x8000, kHigh);
  EXPECT_TRUE(board.at(firmware.start, firmware.size()) == before);
}

TEST_F(Boot, FindsRamThatStartsOffA128MiBBoundary) {
  board.load(kHigh, test::compile_tree(tree_source("", "", "0 0x40300000 0 0xd00000")));
  boot(zimage(), kAside, kHigh, kRam + 4 * kMiB);
}

TEST_F(Boot, StaysInTheRangeOfACrashKernel) {
  board.load(kHigh, test::compile_tree(tree_source(
                        "chosen { linux,usable-memory-range = <0 0x40600000 0 0x400000>; };")));
  boot(zimage(), kAside, kHigh, kRam + 6 * kMiB);
}

TEST_F(Boot, IgnoresAnAppendedTreeUnlessAsked) {
  Bytes file = zimage();
  append(file, test::compile_tree(tree_source("stale {};")));
  board.load(kHigh, test::compile_tree(tree_source("")));
  boot(file, kAside, kHigh);
  EXPECT_EQ(board.parameters, kHigh);
}

TEST_F(Boot, FoldsAtagsIntoAnAppendedTree) {
  const Address initrd_at = kRam + 12 * kMiB;
  board.load(kRam + 0x100, test::atag_list({4, atags::kMemory, 0x800000, 0x40000000,    //
                                            4, atags::kMemory, 0x800000, 0x40800000,    //
                                            4, atags::kSerial, 0x89abcdef, 0x01234567,  //
                                            4, atags::kInitrd, initrd_at, 0x1000},
                                           "quiet"));
  Bytes file = zimage(abi::kAppendedDtb);
  append(file, test::compile_tree(
                   tree_source(R"(chosen { bootargs = "console=ttyS0 ro"; };)", "", "0 0 0 0")));
  boot(file, kRam + 0x8000, kRam + 0x100);
  EXPECT_GE(board.parameters, kKernelEnd);
  expect_tree(tree_source(R"(chosen { bootargs = "quiet"; linux,initrd-start = <0x40c00000>;
                                      linux,initrd-end = <0x40c01000>; };)",
                          "", "0 0x40000000 0 0x800000 0 0x40800000 0 0x800000") +
              R"(/ { serial-number = "0123456789ABCDEF"; };)");
}

TEST_F(Boot, ExtendsTheCommandLineWithAtagsThatTheLoaderDidNotPointAt) {
  board.load(kRam + 0x100, test::atag_list({}, "quiet"));
  Bytes file = zimage(abi::kAppendedDtb | abi::kExtendCommandLine);
  append(file, test::compile_tree(tree_source(R"(chosen { bootargs = "ro"; };)"), "-V 16"));
  boot(file, kAside, 0);
  expect_tree(tree_source(R"(chosen { bootargs = "ro quiet"; };)"));
}

TEST_F(Boot, LeavesAnAppendedTreeAsItIsWhenToldToIgnoreAtags) {
  board.load(kRam + 0x100, test::atag_list({4, atags::kMemory, 0x100000, 0x40000000,  //
                                            4, atags::kSerial, 1, 2,                  //
                                            4, atags::kInitrd, kRam + 0x9000, 0x1000},
                                           "root=/dev/wrong"));
  const std::string tree = tree_source(R"(chosen { bootargs = "root=/dev/right"; };)");
  Bytes file = zimage(abi::kAppendedDtb | abi::kIgnoreAtags);
  append(file, test::compile_tree(tree));
  boot(file, kAside, kRam + 0x100);
  expect_tree(tree);
}

TEST_F(Boot, PassesAtagsOnWhenThereIsNoTreeToIgnoreThemFor) {
  board.load(kRam + 0x4000, test::atag_list({}, "ro"));
  boot(zimage(abi::kAppendedDtb | abi::kIgnoreAtags), kAside, kRam + 0x4000);
  EXPECT_TRUE(board.at(board.parameters, 28) == test::atag_list({}, "ro"));
}

TEST_F(Boot, AddsTheNodesThatAnAppendedTreeLacks) {
  board.load(kRam + 0x100, test::atag_list({4, atags::kMemory, 0x1000000, 0x40000000}, "ro"));
  Bytes file = zimage(abi::kAppendedDtb);
  append(file, test::compile_tree("/ { #address-cells = <1>; #size-cells = <1>; soc {}; };"));
  boot(file, kAside, kRam + 0x100);
  expect_tree(R"(/ { #address-cells = <1>; #size-cells = <1>; soc {}; chosen { bootargs = "ro"; };
                     memory { device_type = "memory"; reg = <0x40000000 0x1000000>; }; };)");
}

TEST_F(Boot, NamesACarriedInitrdInTheTree) {
  board.load(kHigh, test::compile_tree(tree_source("")));
  boot(zimage(0, initrd), kRam + 0x8000, kHigh);
  EXPECT_TRUE(board.at(handed_initrd(), initrd.size()) == initrd);
  expect_tree(
      tree_source(fmt::format("chosen {{ linux,initrd-start = <{}>; linux,initrd-end = <{}>; }};",
                              handed_initrd(), handed_initrd() + initrd.size())));
}

TEST_F(Boot, NamesACarriedInitrdInTheAtags) {
  board.load(kRam + 0x100, test::atag_list({}));
  boot(zimage(0, initrd), kAside, kRam + 0x100);
  ASSERT_EQ(board.parameters, kRam + 0x100);
  const uint32_t start = board.at(kRam + 0x100, 32).read<Le32>(16);
  EXPECT_TRUE(board.at(kRam + 0x100, 32) == test::atag_list({4, atags::kInitrd, start, 300'001}));
  EXPECT_TRUE(board.at(start, initrd.size()) == initrd);
}

TEST_F(Boot, MovesAtagsAndTheInitrdThatTheyName) {
  board.load(kRam + 0x80000, initrd);
  board.load(kRam + 0x4000, test::atag_list({4, atags::kInitrd, kRam + 0x80000, 300'001}, "ro"));
  boot(zimage(), kAside, kRam + 0x4000);
  EXPECT_GE(board.parameters, kKernelEnd);
  const uint32_t start = board.at(board.parameters, 32).read<Le32>(16);
  EXPECT_TRUE(board.at(board.parameters, 44) ==
              test::atag_list({4, atags::kInitrd, start, 300'001}, "ro"));
  EXPECT_TRUE(board.at(start, initrd.size()) == initrd);
}

TEST_F(Boot, HaltsOnACorruptPayloadOrInitrd) {
  const Bytes sound = zimage(0, initrd);
  const auto parts = ByteView(sound).read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET);
  const size_t first = parts.payload.offset;
  const size_t in_initrd = parts.initrd.offset + 5;
  const std::pair<std::vector<size_t>, Failure> cases[] = {
      {{first}, Failure::payload_checksum},
      {{first + kImageSize / 2}, Failure::payload_checksum},
      {{first + kImageSize - 1}, Failure::payload_checksum},
      {{first, in_initrd}, Failure::payload_checksum},
      {{in_initrd}, Failure::initrd_checksum}};
  for (const auto& [offsets, failure] : cases) {
    Bytes file = sound;
    for (const size_t offset : offsets) file[offset] ^= 0x80;
    board.registers[cp15::Register::control] = 0;
    board.failure = Failure::none;
    board.load(kAside, file);
    board.boot(kAside, 0);
    EXPECT_EQ(board.failure, failure) << offsets[0];
    EXPECT_THAT(board.operations, testing::Not(testing::Contains("enter the kernel")));
  }
}

std::string placeholder_tree(const std::string& chosen) {
  return tree_source("chosen { " + chosen + " };", "", "0 0x40000000 0 0x200000");
}

TEST_F(Boot, GoesPastAPlaceholderBankWhenTheCommandLineGivesTheMemory) {
  for (const std::string line : {"mem=16M", "ro  mem=16M@0x40000000 quiet"}) {
    board.load(kHigh, test::compile_tree(placeholder_tree("bootargs = \"" + line + "\";")));
    boot(zimage(), kRam + 0x8000, kHigh);
  }
  board.load(kRam + 0x100, test::atag_list({4, atags::kMemory, 0x100000, 0x40000000}, "mem=16M"));
  boot(zimage(), kRam + 0x8000, kRam + 0x100);
}

// The kernel's own command line may have the option.
TEST_F(Boot, GoesPastAPlaceholderBankThatLeavesOutTheZImage) {
  board.load(kHigh, test::compile_tree(tree_source("", "", "0 0x40000000 0 0x100000")));
  boot(zimage(), kAside, kHigh);
}

TEST_F(Boot, BelievesTheBanksOfACrashKernelAndOtherOptionsThatEndInMem) {
  for (const char* chosen :
       {R"(bootargs = "gpu_mem=16M mem";)",
        R"(bootargs = "mem=16M"; linux,usable-memory-range = <0 0x40000000 0 0x200000>;)"}) {
    board.load(kHigh, test::compile_tree(placeholder_tree(chosen)));
    board.load(kRam + 0x8000, zimage());
    board.failure = Failure::none;
    board.boot(kRam + 0x8000, kHigh);
    EXPECT_EQ(board.failure, Failure::no_room) << chosen;
  }
}

TEST_F(Boot, HaltsWhenRamIsTooSmall) {
  for (const auto& [size, failure] :
       {std::pair{"0x140000", Failure::kernel_outside_ram}, {"0x200000", Failure::no_room}}) {
    board.load(kRam,
               test::compile_tree(tree_source("", "", std::string("0 0x40000000 0 ") + size)));
    board.load(kRam + 0x8000, zimage());
    board.boot(kRam + 0x8000, kRam);
    EXPECT_EQ(board.failure, failure);
  }
}

}  // namespace
}  // namespace piggy::stub
