// Compressed overlays and data.
#include <fmt/core.h>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

using OverlayPacking = Firmware;

// Its .data holds the address of what is stored after it, which packing moves.
constexpr std::string_view kData = R"(
    #include <stdio.h>
    extern const char last[];
    __asm__(".pushsection .last, \"a\"\nlast: .asciz \"the end\"\n.popsection");
    const char* volatile pointer = last;
    volatile int table[1500] = {[3] = 5, [1400] = 7};
    __attribute__((section(".ramfunc"), noinline)) int in_ram(int x) {
      __asm__ volatile(".rept 300\nnop\n.endr");
      return x + table[1400];
    }
    int main(void) { printf("%d %s\n", in_ram(table[3]), pointer); return 0; })";

TEST_F(OverlayPacking, PacksDataAndRamFunctionsBehindOneCall) {
  for (const char* core : {"m0", "m3", "a_arm"}) {
    use_core(core);
    compile(std::string(kData), "-O2 -DUNPACK_DATA");
    EXPECT_EQ(link(""), "");
    EXPECT_EQ(boot(), "12 the end\n");
    const uint32_t plain = size_of_flat_image();
    for (const std::string codec : {"", "=lz4", "=deflate"}) {
      EXPECT_EQ(link("-Wl,--compress-data" + codec), "");
      EXPECT_LT(size_of_flat_image(), plain - 4500);
      EXPECT_EQ(boot(), "12 the end\n") << core << codec;
    }
  }
}

TEST_F(OverlayPacking, CallsTheSyncHookOnlyOnceItsDataIsThere) {
  compile(std::string(kData) + R"(
      static void count(void) {}
      void (*volatile on_sync)(void) = count;
      void piggy_overlay_sync(void* start, size_t size) { on_sync(); })",
          "-O2 -DUNPACK_DATA");
  link("-Wl,--compress-data");
  EXPECT_EQ(boot(), "12 the end\n");
}

TEST_F(OverlayPacking, ReportsABadReferenceInsideAPackedOverlay) {
  must("echo '/DISCARD/ : { *(.gone) }' >>overlays.ld");
  compile(R"(
      __attribute__((section(".gone"))) volatile int gone;
      IN(a) int f(void) { __asm__ volatile(".rept 300\nnop\n.endr"); return gone; }
      int main(void) { return f(); })");
  const std::string plain = link("-Wl,--overlay-manager", 1);
  EXPECT_THAT(plain, HasSubstr("is to a section that is not in the program"));
  EXPECT_EQ(link("-Wl,--overlay-manager,--compress-overlays=lz4", 1), plain);
}

TEST_F(OverlayPacking, KeepsAFunctionOfTheManagerThatOnlyAnOverlayCalls) {
  compile(R"(
      #include <piggy/overlay.h>
      #include <stdio.h>
      PIGGY_DECLARE_OVERLAY(ovd);
      IN(d) int seven(void) { __asm__ volatile(".rept 300\nnop\n.endr"); return 7; }
      IN(a) int f(void) { piggy_overlay_pin(PIGGY_OVERLAY(ovd)); return seven() + 1; }
      int main(void) { printf("%d\n", f()); return 0; })");
  link("-Wl,--overlay-manager,--compress-overlays=lz4");
  EXPECT_EQ(boot(), "8\n");
}

// This board shows its memory at 0 again at 0x400000.
TEST_F(OverlayPacking, LeavesWhatRunsFromASecondViewOfTheFlash) {
  compile(R"(
      const volatile char constants[3000] __attribute__((section(".constants"))) = {[2000] = 7};
      volatile char variables[3000] = {[2000] = 5};
      int main(void) { return constants[2000] + variables[2000]; })",
          "-O2 -DUNPACK_DATA");
  must("echo 'MEMORY { VIEW (rx) : ORIGIN = 0x400100, LENGTH = 200K }' >>memory.ld");
  write("overlays.ld", R"(
      .gap : { BYTE(0) . = ALIGN(0x100); } >FLASH
      .code : { *(.text .text.*) . = ALIGN(8); } >VIEW AT>FLASH
      .constants : { *(.constants) } >VIEW AT>FLASH)");
  EXPECT_THAT(link("-Wl,--compress-data"), Not(HasSubstr("piggy_unpack_data")));
  EXPECT_EQ(must("arm-none-eabi-readelf -SW firmware.elf | grep -o '[.a-z]*packed'"),
            ".data.packed\n");
  boot(12);
}

TEST_F(OverlayPacking, WarnsIfTheUnpackerIsInRamThatNothingSetsUp) {
  compile(std::string(kData), "-O2 -DUNPACK_DATA -ffunction-sections");
  use_paged("*(.text*)", false);
  for (const char* flags : {"", "-Wl,--compress-data"}) {
    EXPECT_THAT(link(flags),
                HasSubstr("warning: piggy_unpack_data is in .paged, which nothing is seen to copy "
                          "to 0x20000000 before it is called\n  board.o:(.text) calls it\n"));
  }
  // As the help says.
  use_paged("*(.text.*)", false);
  EXPECT_EQ(link("-Wl,--compress-data"), "");
  EXPECT_EQ(boot(), "12 the end\n");
}

TEST_F(OverlayPacking, SaysNothingOfAnUnpackerThatGetsThereInAnotherWay) {
  compile(std::string(kData), "-O2 -DUNPACK_DATA");
  use_paged("*(.text*)", false);
  must("echo '.table : { LONG(LOADADDR(.paged)) } >FLASH' >>overlays.ld");
  EXPECT_EQ(link(""), "");

  must("echo 'MEMORY { VIEW (rx) : ORIGIN = 0x401000, LENGTH = 200K }' >>memory.ld");
  write("overlays.ld", R"(
      .start : { board.o(.text*) . = ALIGN(0x1000); } >FLASH
      .code : { *(.text .text.*) . = ALIGN(8); } >VIEW AT>FLASH)");
  EXPECT_EQ(link(""), "");
  EXPECT_EQ(boot(), "12 the end\n");
}

TEST_F(OverlayPacking, TheFileIsRightForObjcopyAndForGdb) {
  compile("calls.c", "-O0");
  link();
  const std::string expected = boot();
  const uint32_t plain = size_of_flat_image();
  link("-Wl,--overlay-manager,--compress-overlays=lz4");
  EXPECT_LT(size_of_flat_image(), plain);
  EXPECT_EQ(boot(0, "-kernel firmware.bin"), expected);
  must("piggy flat firmware.elf -o piggy.bin && cmp piggy.bin firmware.bin");
  must("arm-none-eabi-strip firmware.elf -o stripped.elf");
  EXPECT_EQ(boot(0, "-kernel stripped.elf"), expected);

  // Over flash that has been cleared, but for the vectors.
  write("zeros", Bytes(plain));
  debug(fmt::format("-ex 'restore zeros binary 64' -ex load -ex 'dump binary memory loaded 0 {}'",
                    read("firmware.bin").size()));
  must("cmp loaded firmware.bin");
}

// A function in the overlay that returns `value`, and has these directives as dead weight.
std::string weighted(std::string_view overlay, std::string_view weight, int value) {
  return fmt::format("IN({0}) int in_{0}(void) {{ __asm__(\"b.w 1f\\n{1}\\n1:\"); return {2}; }}\n",
                     overlay, weight, value);
}

// Two bits in each byte, which deflate packs much better than lz4.
constexpr std::string_view kNoise =
    "x = 1\\n.rept 8000\\nx = (x * 75 + 74) % 65537\\n.byte x >> 3 & 3\\n.endr";
constexpr std::string_view kDecoders =
    "arm-none-eabi-nm firmware.elf | sed -n 's/.*overlay_unpack_//p' | xargs";

TEST_F(OverlayPacking, ChoosesTheDecoderThatSavesMost) {
  const auto decoder = [&](std::string_view weight) {
    compile(weighted("a", weight, 4) + "int main(void) { return in_a(); }");
    const std::string said = link("-Wl,--overlay-manager,--compress-overlays");
    boot(4);
    return said + must(std::string(kDecoders));
  };
  EXPECT_THAT(decoder(".space 100"),
              testing::MatchesRegex("note: nothing is compressed[^\n]*\n\n"));
  EXPECT_EQ(decoder(".space 2000"), "lz4\n");
  EXPECT_EQ(decoder(kNoise), "deflate\n");
}

TEST_F(OverlayPacking, KeepsDeflateFromWhatMayBeBusyAndSaysWhatLz4Costs) {
  compile(weighted("a", kNoise, 1) + weighted("b", kNoise, 2) + weighted("d", kNoise, 4) +
          "int main(void) { return in_a() + in_b() + in_d() + in_a(); }");
  EXPECT_THAT(link("-Wl,--overlay-manager,--compress-overlays,-Map=map"),
              testing::MatchesRegex(
                  "note: 2 overlays may be loaded again and again, and are packed with lz4: that "
                  "saves [0-9.]+ KiB, and a load takes about 56,[0-9]+ instructions, 54 times as "
                  "many as a copy\nhelp: give --overlay-profile[^\n]*\n"));
  EXPECT_EQ(must(std::string(kDecoders)), "deflate either lz4\n");
  EXPECT_THAT(must("cat map"), testing::ContainsRegex("\\.ov\\.d [^\n]*deflate"));
  boot(8);
  EXPECT_EQ(link("-Wl,--overlay-manager,--compress-overlays=deflate"), "");
  EXPECT_EQ(must(std::string(kDecoders)), "deflate\n");
}

TEST_F(OverlayPacking, AProfileKeepsTheBusyOverlaysPlain) {
  compile(weighted("a", kNoise, 1) + weighted("b", kNoise, 2) + weighted("c", kNoise, 4) +
          "int main(void) { return in_c() + in_a() + in_b() + in_a() + in_b(); }");
  write("profile", "main\nin_c\nmain\nin_a\nmain\nin_b\nmain\nin_a\nmain\nin_b\nmain\n");
  const std::string flags = "-Wl,--overlay-manager,--overlay-profile=profile,--compress-overlays";
  EXPECT_THAT(link(flags),
              testing::StartsWith(
                  "note: an overlay that the profile loads at most once is packed for size"));
  EXPECT_EQ(must("arm-none-eabi-readelf -SW firmware.elf | grep -o '[.a-z]*packed'"),
            ".ov.c.packed\n");
  boot(10);
  EXPECT_THAT(link(flags + "=lz4"),
              testing::ContainsRegex("warning: by the profile, unpacking with lz4 adds [^\n]*\n"
                                     "  .ov.a: 2 loads, [^\n]*\n  .ov.b: 2 loads, [^\n]*\nhelp"));
}

TEST_F(OverlayPacking, OverlaysAndDataMayNameDifferentCodecs) {
  compile(weighted("a", ".space 500", 1) +
              "volatile char table[500] = {2}; int main(void) { return in_a() + table[0]; }",
          "-O2 -DUNPACK_DATA");
  EXPECT_EQ(link("-Wl,--overlay-manager,--compress-overlays=lz4,--compress-data=deflate"), "");
  EXPECT_EQ(must(std::string(kDecoders)), "deflate either lz4\n");
  boot(3);
}

TEST_F(OverlayPacking, CopiesAnySizeAtAnyAlignment) {
  for (const char* core : {"m0", "m3"}) {
    use_core(core);
    compile(R"(
        #include <piggy/overlay.h>
        _Alignas(4) unsigned char from[100], to[100];
        int main(void) {
          for (int i = 0; i < 100; ++i) from[i] = i + 1;
          for (int n = 0; n < 16 * 80; ++n) {
            const int in = n % 4, out = n / 4 % 4 + 4, size = n / 16;
            if (piggy_overlay_read(to + out, (uint32_t)from + in, size) != 0) return 1;
            for (int i = 0; i < 100; to[i++] = 0) {
              if (to[i] != (i >= out && i < out + size ? from[i - out + in] : 0)) return 2;
            }
          }
          return 0;
        })");
    link("");
    boot();
  }
}

TEST_F(OverlayPacking, PacksTheOverlaysThatAreLoadedByName) {
  compile(R"(
      #include <piggy/overlay.h>
      PIGGY_DECLARE_OVERLAY(ova);
      IN(a) int in_a(void) { __asm__(".rept 900\nnop\n.endr"); return 4; }
      int main(void) { piggy_overlay_load(PIGGY_OVERLAY(ova)); return in_a(); })");
  link("-Wl,--compress-overlays");
  boot(4);
  must("arm-none-eabi-readelf -S firmware.elf | grep -F .ov.a.packed");
}

TEST_F(OverlayPacking, ACopyFromAPackedImageIsAnError) {
  const auto said = [&](const std::string& body, const std::string& flags) {
    compile(
        "#include <string.h>\nextern char window_1[], __load_start_ova[], data_start[], source[];\n"
        "void piggy_unpack_data(void); IN(a) void in_a(void) { __asm__(\"nop\"); }\n"
        "int main(void) { in_a(); " +
        body + "; return 0; }");
    return link("-Wl,--overlay-manager," + flags, 1);
  };
  EXPECT_THAT(
      said("memcpy(window_1, __load_start_ova, 100)", "--compress-overlays"),
      HasSubstr("error: .ov.a is to be compressed, but the program copies from its load "
                "address itself\n  program.o:(.text.startup) refers to __load_start_ova\n"));
  // The board's own loop is still there.
  EXPECT_THAT(said("piggy_unpack_data()", "--compress-data"),
              HasSubstr("board.o:(.text) refers to data_image"));
  write("overlays.ld",
        "OVERLAY : { .ov.a { *(.ov.a) } } >RAM AT>FLASH\n"
        ".table : { LONG(LOADADDR(.data)) } >FLASH");
  EXPECT_THAT(said("piggy_unpack_data()", "--compress-data"),
              HasSubstr("the script stores LOADADDR (.data) in a table"));
}

}  // namespace
}  // namespace piggy::test
