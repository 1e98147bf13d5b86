// Cut and corrupt inputs, through link() in this process, so that thousands take seconds.
#include <map>
#include <random>

#include "link/link.h"
#include "link/workshop.h"

namespace piggy::test {
namespace {

class Damage : public Workshop {
 protected:
  Damage() {
    compile("a", R"(
      extern "C" { int g(const char*); __thread int t = 1; }
      [[gnu::noinline]] inline int twice(int x) { return 2 * x; }
      struct Guard { ~Guard() { g("guard"); } };
      extern "C" int _start() { Guard guard; return twice(g("a guard")) + t; })",
            "-xc++ -g -fpic -mthumb -mcpu=cortex-a9");
    assemble("library_member", R"(
      .section .far, "ax"; .comm room, 8, 8; .word room
      .irp name, g, __tls_get_addr, __cxa_end_cleanup, __gxx_personality_v0, __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1
      function \name; b _start
      .endr)");
    must("arm-none-eabi-ar rc lib.a library_member.o");
    write("s.ld",
          R"(MEMORY { ROM (rx) : ORIGIN = 0x8000, LENGTH = 64K RAM : o = 0x20000000, l = 4K }
      ENTRY(_start) SECTIONS {
        .text : { KEEP(*(.text.*)) . = ALIGN(8); LONG(end - 1) } >ROM =0xff
        .ARM.exidx : { *(.ARM.exidx*) } >ROM
        OVERLAY : { .far { *(.far) } .other { BYTE(1) } } >RAM AT>ROM
        .bss (NOLOAD) : { *(COMMON) PROVIDE(end = .); } >RAM })");
    for (const char* name : {"a.o", "lib.a", "s.ld"}) files_[name] = read(name);
  }

  // Any exception but Error, and any crash, fails the test.
  bool links_with(const std::string& name, const Bytes& content) const {
    Diagnostics diagnostics;
    const std::vector<std::string> words = {
        "-Ts.ld", "a.o", "lib.a", "--gc-sections", "--build-id", "--emit-relocs", "--threads=1"};
    const auto reader = [&](const std::string& path) -> std::optional<FileContent> {
      if (!files_.contains(path)) return std::nullopt;
      return FileContent(path == name ? content : files_.at(path));
    };
    try {
      const bool linked =
          link::link(link::parse_options(words, diagnostics), reader, diagnostics).file.has_value();
      EXPECT_NE(linked, diagnostics.has_errors());
      return linked;
    } catch (const Error&) {
      return false;
    }
  }

  std::map<std::string, Bytes> files_;
};

TEST_F(Damage, AFileCutAnywhereIsAnError) {
  for (const auto& [name, whole] : files_) {
    ASSERT_TRUE(links_with(name, whole));
    for (size_t size = 0; size < whole.size(); ++size) {
      // A script that is cut between two commands is a script.
      if (name == "s.ld" && size <= ByteView(whole).text().find("SECTIONS")) continue;
      EXPECT_FALSE(links_with(name, Bytes(whole.begin(), whole.begin() + size)))
          << name << " " << size;
    }
  }
}

TEST_F(Damage, CorruptBytesNeverCrash) {
  constexpr int kRounds = 3000;
  std::mt19937 random(5);
  for (const auto& [name, whole] : files_) {
    int refused = 0;
    for (int round = 0; round < kRounds; ++round) {
      Bytes damaged = whole;
      for (int change = 0; change <= round % 3; ++change) {
        uint8_t& byte = damaged[random() % damaged.size()];
        const uint8_t choices[] = {0, 0xff, static_cast<uint8_t>(byte + 1),
                                   static_cast<uint8_t>(random())};
        byte = choices[random() % std::size(choices)];
      }
      refused += links_with(name, damaged) ? 0 : 1;
    }
    EXPECT_GT(refused, kRounds / 10) << name;
  }
}

TEST_F(Damage, TheCommandNamesTheFileAndKeepsTheOldOutput) {
  for (const auto& [name, whole] : files_) {
    write(name, ByteView(whole).slice(0, whole.size() * 3 / 4));
    EXPECT_THAT(refusal("-T s.ld a.o lib.a"), HasSubstr("error: " + name + ":"));
    write("out", "old");
    EXPECT_EQ(run("piggy-ld -T s.ld a.o lib.a -o out").status, 1);
    EXPECT_EQ(must("cat out"), "old");
    write(name, whole);
  }
}

}  // namespace
}  // namespace piggy::test
