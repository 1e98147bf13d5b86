// One setting for a whole build: what goes to the toolchain's own linker, and the probes of builds.
#include "link/workshop.h"

namespace piggy::test {
namespace {

using testing::MatchesRegex;
using testing::StartsWith;

class HandOver : public Workshop {
 protected:
  HandOver() { compile("a", "void f(void) {} void _start(void) {}", "-fpic"); }

  // A stand-in for another linker, which says how it was started.
  void make_linker(const std::string& path) const {
    must("mkdir -p $(dirname " + path + ")");
    write(path, "#!/bin/sh\necho other \"$0\" \"$@\"\n");
    must("chmod +x " + path);
  }
};

TEST_F(HandOver, GivesTheResultOfTheOtherLinkerAndOneLine) {
  compile("big", "void _start(void) {}", "-mbig-endian");
  assemble("ifunc", ".global g; .type g, %gnu_indirect_function; g: bx lr; function _start; bl g");
  assemble("user", "function _start; bl f");
  must("arm-none-eabi-ld -shared a.o -o libs.so");
  const std::pair<const char*, const char*> cases[] = {
      {"-shared --default-symver -soname x a.o", "shared objects"},
      {"user.o libs.so", "shared objects"},
      {"user.o -L. -ls", "shared objects"},
      {"-pie -dynamic-linker /lib/ld.so a.o", "dynamic linking"},
      {"-EB big.o", "big-endian"},
      {"ifunc.o", "IFUNC"},
      {"a.o --vfp11-denorm-fix=scalar", "scalar"}};
  for (const auto& [words, cause] : cases) {
    EXPECT_THAT(link(words),
                MatchesRegex(fmt::format("note: [^\n]*{}[^\n]*arm-none-eabi-ld\n", cause)));
    must(fmt::format("arm-none-eabi-ld {} -o gnu && cmp gnu out", words));
    for (const char* own : {"--no-hand-over", "--icf=all", "--why-live=f"}) {
      EXPECT_THAT(refusal(fmt::format("{} {}", words, own)),
                  AllOf(HasSubstr(cause), HasSubstr(fmt::format("with {}, no other", own)),
                        HasSubstr("\nhelp: ")));
    }
  }
}

TEST_F(HandOver, NeverHidesAMistake) {
  must("clang --target=aarch64 -c a.c -o wide.o");
  EXPECT_THAT(refusal("wide.o"), AllOf(HasSubstr("not for 32-bit ARM"), Not(HasSubstr("hands"))));
  EXPECT_THAT(refusal("a.o --default-symver"), HasSubstr("is not an option"));
  assemble("user", "function _start; bl absent");
  EXPECT_THAT(refusal("-shared --no-undefined user.o"),
              HasSubstr("undefined reference to `absent'"));
}

TEST_F(HandOver, AnIndirectFunctionThatIsLeftOutNeedsNoOtherLinker) {
  assemble("ifunc", ".global g; .type g, %gnu_indirect_function; g: bx lr; bl g");
  EXPECT_EQ(link("a.o ifunc.o --gc-sections"), "");
}

TEST_F(HandOver, TakesTheLinkerOfTheCompilerOrOfKbuild) {
  EXPECT_THAT(
      must("arm-linux-gnueabihf-gcc -B$BUILD/libexec/piggy -nostdlib -shared a.o -o out 2>&1"),
      MatchesRegex("note: [^\n]*hands the link to /usr/arm-linux-gnueabihf/bin/ld\n"));
  make_linker("tools/arm-vendor-ld");
  EXPECT_EQ(must("CROSS_COMPILE=tools/arm-vendor- piggy-ld -shared 'a b'"),
            "other tools/arm-vendor-ld -shared a b\n");
  EXPECT_THAT(must("PIGGY_OTHER_LD=tools/arm-vendor-ld piggy link -EB a.o"), StartsWith("other "));
}

TEST_F(HandOver, SkipsPiggyUnderAnyName) {
  must(
      "mkdir link copy script && ln -s $BUILD/piggy link/arm-none-eabi-ld && cp $BUILD/piggy "
      "copy/arm-none-eabi-ld");
  write("script/arm-none-eabi-ld", "#!/bin/sh\nexec $BUILD/piggy link \"$@\"\n");
  must("chmod +x script/*");
  make_linker("real/arm-none-eabi-ld");
  EXPECT_THAT(must("PATH=link:copy:script:real arm-none-eabi-ld -shared a.o"),
              StartsWith("other real/"));
  const Outcome alone = run("PATH=link:copy:script arm-none-eabi-ld -shared a.o");
  EXPECT_EQ(alone.status, 1);
  EXPECT_THAT(alone.err, HasSubstr("no other linker is there"));

  // This one says that it is another, and is not.
  write("liar", "#!/bin/sh\n[ \"$1\" = --version ] || exec $BUILD/piggy link \"$@\"\n");
  EXPECT_THAT(run("chmod +x liar && PIGGY_OTHER_LD=./liar timeout 20 piggy-ld -shared a.o").err,
              HasSubstr("no other linker is there"));
}

TEST_F(HandOver, TheVersionLineIsGnuLdsToAProbe) {
  for (const char* words : {"ld --version", "ld.bfd -v", "ld -V", "ld -EB --version"}) {
    EXPECT_THAT(must(fmt::format("$BUILD/libexec/piggy/{}", words)),
                MatchesRegex("GNU ld \\([^0-9)]*piggy[^0-9)]*\\) 2\\.40\npiggy-ld [0-9].*"));
  }
  EXPECT_EQ(run("piggy-ld -shared --default-symver -v").status, 0);
  EXPECT_EQ(run("piggy-ld -shared --frobnicate -v").status, 1);
  EXPECT_THAT(must("piggy-ld --version"), StartsWith("piggy-ld "));
}

TEST_F(HandOver, MesonAndCMakeBuildWithIt) {
  write("main.c", "int main(void) { return 0; }\n");
  write("meson.build",
        "project('p', 'c', default_options: ['b_lto=true', "
        "'b_staticpic=false'])\nexecutable('app', 'main.c')\n");
  write("cross", fmt::format("[binaries]\nc = ['arm-none-eabi-gcc', '-B{}', "
                             "'--specs=nosys.specs']\n[host_machine]\nsystem = 'none'\ncpu_family "
                             "= 'arm'\ncpu = 'arm'\nendian = 'little'\n",
                             build_path("libexec/piggy")));
  EXPECT_THAT(must("meson setup --cross-file cross meson && ninja -C meson"),
              HasSubstr("ld.bfd 2.40"));
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p "
        "C)\ninclude(CheckIPOSupported)\ncheck_ipo_supported()\nset(CMAKE_INTERPROCEDURAL_"
        "OPTIMIZATION ON)\nadd_executable(app main.c)\n");
  must(
      "cmake -B cmake -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER=arm-none-eabi-gcc "
      "\"-DCMAKE_C_FLAGS=-B$BUILD/libexec/piggy --specs=nosys.specs\" && cmake --build cmake");
  for (const char* program : {"meson/app", "cmake/app"}) {
    EXPECT_THAT(must(fmt::format("arm-none-eabi-readelf -p .comment {}", program)),
                HasSubstr("Linker: piggy"));
  }
}

}  // namespace
}  // namespace piggy::test
