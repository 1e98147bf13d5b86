#include "image/nest/nest.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "image/kernel/kernel.h"
#include "image/nest/rebuild.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::image {
namespace {

using test::error_of;
using testing::HasSubstr;

// Small files of every format around one small kernel, made by other people's tools.
class Nest : public testing::Test, public test::Scratch {
 protected:
  Nest() {
    must("ln -s " + test::kernel_path("") + " kernels");
    must(R"(
      { head -c 1500 kernels/small.Image; echo 'Linux version 9.8.7 (test)'; } >Image
      echo '/dts-v1/; / { model = "Board"; chosen { bootargs = "quiet"; }; };' | dtc -o board.dtb
      cat >stub.s <<'END'
start:  .fill 8, 4, 0xe1a00000
        b     1f
        .word 0x016f2818, 0, end - start
1:      .ascii "\037\213\010 is not the payload\0"
        .incbin "payload"
        .balign 8
end:
END)");
  }

  std::vector<Bytes> samples() const {
    std::vector<Bytes> files;
    const std::string wrap = "mkimage -A arm -O linux -a 0x8000 -e 0x8000 ";
    for (
        const std::string& command : std::vector<std::string>{
            "gzip <Image", "lzop <Image", "lzma <Image", "xz --arm --lzma2 <Image", "lz4 <Image",
            "lz4 -l <Image", "zstd <Image", "bzip2 <Image", "lzma_alone e -lc8 -d16 Image -so",
            std::string("gzip <Image >payload; arm-linux-gnueabihf-as stub.s -o stub.o; ") +
                "arm-linux-gnueabihf-objcopy -O binary stub.o zImage; cat zImage board.dtb",
            "cat stub.o", "cat board.dtb", "cat $SOURCE/tests/data/version-1.zImage",
            "head -c 2000 kernels/debian/arm64.vmlinuz",
            R"(printf 'MZ\0\0zimg\100\0\0\0'; perl -e 'print pack "Vx8a40", -s "payload", "gzip"'; cat payload)",
            wrap + "-T multi -C none -d zImage:payload:board.dtb u >&2; cat u",
            wrap + "-f auto -T kernel -C gzip -d payload -b board.dtb f >&2; cat f",
            wrap + "-f auto -E -T kernel -C none -d zImage -b board.dtb f >&2; cat f"}) {
      files.push_back(ByteView(must(command)).copy());
    }
    return files;
  }

  Bytes made_by(const std::string& command) const { return ByteView(must(command)).copy(); }
};

// Does all that the commands do. Any outcome but an Error or a result ends the test.
bool opens_soundly(const Bytes& file) {
  try {
    Diagnostics diagnostics;
    const Part root = open_nest(file, 16 * kMiB);
    EXPECT_EQ(rebuild(root, {}, {}, diagnostics), file);
    const std::vector<const Part*> path = path_to_kernel(root);
    companion(path, Role::device_tree);
    require_sound(root);
    error_of([&] { read_kernel(file, {}, diagnostics); });
    if (!path.empty()) {
      error_of([&] {
        rebuild(root, {{path.back(), {Bytes(100, 1)}}}, {.threads = 1}, diagnostics);
      });
    }
    return root.kind != Kind::unknown && root.kind != Kind::empty;
  } catch (const Error&) {
    return false;
  }
}

TEST_F(Nest, SurvivesEachFormatCutAndCorrupted) {
  std::mt19937 random(1);
  for (const Bytes& file : samples()) {
    const Kind kind = identify(file);
    SCOPED_TRACE(describe(file));
    ASSERT_EQ(opens_soundly(file), kind != Kind::arm64_image);  // that one is cut already
    // These have an end that nothing marks, or that a whole zImage may lie before.
    const bool shows_cuts =
        !compress::is_legacy_lz4(file) && kind != Kind::zimage && kind != Kind::arm64_image;
    for (size_t size = 0; size < file.size(); size += size < 200 ? 1 : 1 + file.size() / 200) {
      const bool is_sound = opens_soundly(ByteView(file).slice(0, size).copy());
      EXPECT_FALSE(shows_cuts && is_sound) << "cut at " << size;
    }
    for (int round = 0; round < 400; ++round) {
      Bytes changed = file;
      // Headers are at the start, and words that are small or huge do the most harm.
      const size_t at =
          random() % (round % 2 == 0 ? std::min<size_t>(200, file.size() - 4) : file.size() - 4);
      const uint32_t words[] = {0,          UINT32_MAX, 0x7fffffff,
                                0x01000000, 1,          static_cast<uint32_t>(random())};
      if (round % 4 < 2) {
        changed[at] ^= 1 << random() % 8;
      } else {
        overwrite(changed, at & ~size_t{3}, bytes_of(words[random() % 6]));
      }
      const bool is_sound = opens_soundly(changed);
      EXPECT_FALSE(kind == Kind::uimage && identify(changed) == kind && is_sound &&
                   changed != file);
    }
  }
}

TEST_F(Nest, UnpacksEveryDialectAndUnusualParameters) {
  must("head -c 400000 kernels/small.Image >>Image");
  const Bytes image = read("Image");
  for (const std::string tool :
       {"gzip -1", "lzop -1 --crc32", "lzop -F", "lzop --filter=2", "lzma --lzma1=lc=0,lp=0,pb=0",
        "lzma --lzma1=lc=1,lp=2,pb=4,dict=5000", "xz --check=sha256 --delta --lzma2",
        "xz --check=none", "xz -T2 --block-size=50000", "lz4 -l", "lz4 -BD -B4 -BX",
        "zstd --long=30", "pzstd -c", "bzip2 -1"}) {
    const Bytes file = made_by(tool + " <Image");
    EXPECT_TRUE(innermost(open_nest(file)).bytes == image) << tool;
  }
  for (const std::string options : {"-lc8 -lp4 -pb4 -d16", "-lc5 -pb0 -eos", "-lc3 -lp2 -d12"}) {
    const Bytes file = made_by("lzma_alone e Image -so " + options);
    const Part root = open_nest(file);
    EXPECT_TRUE(innermost(root).bytes == image) << options;
    EXPECT_EQ(root.bytes.size(), file.size()) << options;
  }
  for (const std::string tool : {"gzip", "lzop", "xz", "lz4", "lz4 -l", "zstd", "bzip2"}) {
    const Bytes file =
        made_by(fmt::format("head -c 70000 Image | {0}; tail -c +70001 Image | {0}", tool));
    EXPECT_TRUE(innermost(open_nest(file)).bytes == image) << tool << ", twice";
  }
}

TEST_F(Nest, RefusesABombAtTheLimit) {
  must("head -c 1048577 /dev/zero >zeros");
  for (const std::string tool : {"gzip", "lzop", "lzma", "xz", "lz4", "lz4 -l", "zstd", "bzip2",
                                 "lzma_alone e -lc8 -si -so"}) {
    const Bytes file = made_by(tool + " <zeros");
    EXPECT_THAT(error_of([&] { open_nest(file, kMiB); }), HasSubstr("more than the limit of 1 MiB"))
        << tool;
    EXPECT_EQ(error_of([&] { require_sound(open_nest(file, kMiB + 1)); }), "") << tool;
  }
  // The limit is for all the parts together.
  const Bytes many = made_by("gzip -k zeros; mkimage -T multi -d zeros.gz:zeros.gz u >&2; cat u");
  EXPECT_THAT(error_of([&] { open_nest(many, 2 * kMiB); }),
              HasSubstr("more than the limit of 2 MiB"));
}

TEST_F(Nest, RefusesNestingPastTheLimit) {
  Bytes file = read("Image");
  const auto wrap = [&](unsigned depth) {
    file = depth % 2 == 0 ? uimage::make({}, {file})
                          : compress::compress(file, {.codec = abi::Codec::gzip});
  };
  for (unsigned depth = 0; depth < kMaxNesting; ++depth) wrap(depth);
  EXPECT_EQ(path_to_kernel(open_nest(file)).size(), kMaxNesting + 1);
  wrap(kMaxNesting);
  EXPECT_THAT(error_of([&] { open_nest(file); }), HasSubstr("more than the limit of 16 deep"));
}

TEST_F(Nest, RefusesEndlessPartsAndFitsThatHoldThemselves) {
  const Bytes many = uimage::make({.type = uimage::Type::multi},
                                  std::vector<ByteView>(kMaxParts + 1, ByteView("x")));
  EXPECT_THAT(error_of([&] { open_nest(many); }), HasSubstr("limit of 8,192 parts"));
  const Bytes loop = made_by(
      "echo '/dts-v1/; / { images { a { data-position = <0>; data-size = <1024>; }; }; };' | dtc "
      "-S 1024");
  EXPECT_THAT(error_of([&] { open_nest(loop); }), HasSubstr("nested more than"));
}

// Releases to come must still open this file, so it is never made again.
TEST_F(Nest, OpensVersion1OfPiggysZImage) {
  const FileContent file = read_file(test::source_path("tests/data/version-1.zImage"));
  must(R"(printf '.rept 64\nbl 1f\nadd r0, r0, #1\n.endr\n1: b .\n' | arm-linux-gnueabihf-as -o p.o
          arm-linux-gnueabihf-objcopy -O binary p.o payload)");
  Diagnostics diagnostics;
  const Kernel kernel = read_kernel(file.bytes(), {}, diagnostics);
  EXPECT_EQ(kernel.image, read("payload"));
  EXPECT_EQ(kernel.cpu, Cpu::armv6);
  EXPECT_EQ(kernel.text_offset, 0x8000U);
  EXPECT_EQ(kernel.bss_size, 4096U);

  const Heritage& old = kernel.heritage;
  EXPECT_EQ(old.kernel_address, 0x40008000U);
  EXPECT_EQ(ByteView(old.initrd).text(), "the initrd\n");
  EXPECT_TRUE(ByteView(old.hook).has_at(0, "\x1e\xff\x2f\xe1"));
  EXPECT_EQ(open_nest(old.dtb).as<DeviceTreeFacts>()->model, "Test board");
  const abi::Descriptor descriptor = old.stub.value().descriptor.value();
  EXPECT_EQ(descriptor.version, 1U);
  EXPECT_EQ(descriptor.options, 7U);
  EXPECT_EQ(descriptor.uart, abi::Uart::ns8250);
  EXPECT_EQ(descriptor.uart_shift, 2);
  EXPECT_EQ(descriptor.uart_address_low, 0x10000000U);

  Bytes later = file.bytes().copy();
  later[PIGGY_DESCRIPTOR_OFFSET + offsetof(abi::Descriptor, version)] = abi::kDescriptorVersion + 1;
  EXPECT_THAT(error_of([&] { require_sound(open_nest(later)); }), HasSubstr("use a newer piggy"));
}

}  // namespace
}  // namespace piggy::image
