// The command line, the refusals, and the options that shape the output file.
#include "link/workshop.h"

namespace piggy::test {
namespace {

class LinkCommand : public Workshop {
 protected:
  LinkCommand() {
    compile("a", "static volatile int own = 1; int _start(void) { return own; }", "-g");
  }
};

TEST_F(LinkCommand, TakesEverySpellingOfLd) {
  link("a.o -e _start -Ttext 9000 --gc-sections");
  write("inner", "\xef\xbb\xbf--entry '_start'\r\n\"-Ttext=0x9000\"\r\n");
  write("outer", "a.o @inner -gc-sections");
  for (const char* words :
       {"-oother a.o -e_start -Ttext=9000 --gc-section", "@outer --output=other",
        "a.o --section-start .text=0x9000 -plugin x.so -plugin-opt=y -O1 -o other"}) {
    must(fmt::format("rm -f other && piggy link --gc-sections {} && cmp out other", words));
  }
}

TEST_F(LinkCommand, WrongUsageIsExplained) {
  EXPECT_THAT(refusal("a.o --frobnicate"), HasSubstr("--frobnicate is not an option"));
  EXPECT_THAT(refusal("a.o --warn"), HasSubstr("could be"));
  EXPECT_THAT(refusal("a.o -T"), HasSubstr("-T: FILE must follow"));
  EXPECT_THAT(refusal("a.o --orphan-handling=adopt"), HasSubstr("place, warn, error, discard"));
  EXPECT_THAT(refusal("a.o -Lthere -lnone"),
              HasSubstr("cannot find -lnone (libnone.a)\n  not in there"));
  EXPECT_THAT(refusal(""), HasSubstr("no input files"));
  write("loop", "@loop @loop");
  EXPECT_THAT(refusal("@loop"), HasSubstr("without end"));
  EXPECT_EQ(run("piggy link --frobnicate").status, 2);
  EXPECT_THAT(must("piggy link --help"), HasSubstr("--why-live SYMBOL"));
}

TEST_F(LinkCommand, NeverOverwritesAnInput) {
  write("s.ld", "SECTIONS {}");
  const Bytes before = read("a.o");
  EXPECT_THAT(refusal("a.o -o ./a.o"), HasSubstr("both an input and an output"));
  EXPECT_THAT(refusal("a.o -T s.ld -Map s.ld"), HasSubstr("both an input and an output"));
  EXPECT_EQ(read("a.o"), before);
}

TEST_F(LinkCommand, StripsWhatItIsTold) {
  const auto contents = [&](const std::string& flag) {
    link("a.o " + flag);
    return must("arm-none-eabi-readelf -SsW out");
  };
  EXPECT_THAT(contents(""), AllOf(HasSubstr(".debug_info"), HasSubstr(" own")));
  EXPECT_THAT(contents("-S"), AllOf(Not(HasSubstr(".debug")), HasSubstr(" own")));
  EXPECT_THAT(contents("-x"), AllOf(HasSubstr("_start"), Not(HasSubstr(" own"))));
  EXPECT_THAT(contents("-s"), AllOf(Not(HasSubstr(".debug")), Not(HasSubstr(".symtab"))));
}

TEST_F(LinkCommand, ReadsCompressedDebugInformation) {
  compile("a", "void _start(void) {}", "-g3");
  link("a.o");
  for (const char* method : {"zlib", "zlib-gnu", "zstd"}) {
    must(fmt::format(
        "mkdir -p z && arm-linux-gnueabihf-objcopy --compress-debug-sections={} a.o z/a.o && "
        "! cmp -s a.o z/a.o && piggy-ld z/a.o -o other && cmp out other",
        method));
  }
}

TEST_F(LinkCommand, BuildIdFollowsTheContent) {
  const auto id = [&](const std::string& flags) {
    link("a.o " + flags);
    return must("arm-none-eabi-readelf -n out | sed -n 's/.*Build ID: //p'");
  };
  EXPECT_EQ(id("--build-id").size(), 41U);
  EXPECT_EQ(id("--build-id"), id("--build-id=sha1"));
  EXPECT_NE(id("--build-id"), id("--build-id --defsym x=1"));
  EXPECT_EQ(id("--build-id=md5").size(), 33U);
  EXPECT_EQ(id("--build-id=0xc0ffee"), "c0ffee\n");
}

TEST_F(LinkCommand, EmitsTheRelocationsThatGnuLdEmits) {
  assemble("b", "function f; bl _start; .word f, absent, 1f; .weak absent; .data; .word 0; 1:");
  expect_as_gnu("-q -S a.o b.o");
  const char* list = "arm-none-eabi-objdump -r {} | grep R_ARM | sed 's/[-+]0x.*//'";
  EXPECT_EQ(must(fmt::format(fmt::runtime(list), "out")),
            must(fmt::format(fmt::runtime(list), "gnu")));
}

TEST_F(LinkCommand, WritesFlatImagesAndMakeRules) {
  write("my board.ld", "SECTIONS { .text 0x8000 : { *(.text*) } }");
  link("a.o -T 'my board.ld' --dependency-file deps");
  EXPECT_EQ(must("cat deps"), "out: \\\n  my\\ board.ld \\\n  a.o\n\nmy\\ board.ld:\n\na.o:\n");
  // An S-record file holds its own name.
  for (const char* format : {"binary", "ihex", "srec"}) {
    must(
        fmt::format("arm-none-eabi-objcopy -O {0} out flat && mv flat expected && "
                    "piggy-ld a.o -T 'my board.ld' --oformat {0} -o flat && cmp flat expected",
                    format));
  }
}

TEST_F(LinkCommand, NamesItselfInTheCommentsAndNeverInTheImage) {
  const std::string line = "Linker: " + must("piggy --version");
  const auto comments = [&](const std::string& sections, const std::string& flags = "") {
    write("s.ld", "SECTIONS { .text 0x8000 : { *(.text*) } .data : { *(.data) } " + sections + "}");
    expect_as_gnu("a.o -T s.ld " + flags);
    return must("arm-none-eabi-readelf -p .comment out");
  };
  EXPECT_THAT(comments(""), AllOf(HasSubstr("GCC: "), HasSubstr(line)));
  EXPECT_THAT(comments(".comment 0 : { *(.comment) BYTE(65) }", "-s"), HasSubstr("  " + line));
  EXPECT_THAT(comments(".all : { *(.bss) LONG(1) *(.comment) } .end : { LONG(.) }"),
              HasSubstr(line));
  EXPECT_THAT(comments("/DISCARD/ : { *(.comment) }"), Not(HasSubstr("piggy")));

  assemble("bare", "nop");
  write("s.ld",
        "SECTIONS { .all : { *(.text .data .bss) } .ARM.attributes : { *(.ARM.attributes) }}");
  EXPECT_EQ(link("bare.o -T s.ld --orphan-handling=error"), "");
  EXPECT_THAT(must("arm-none-eabi-readelf -p .comment out"), HasSubstr(line));
}

TEST_F(LinkCommand, CompilersFindItUnderEveryName) {
  for (const char* driver :
       {"arm-none-eabi-gcc", "arm-none-eabi-gcc -fuse-ld=bfd", "arm-none-eabi-gcc -fuse-ld=lld",
        "arm-linux-gnueabihf-gcc -static -fuse-ld=bfd",
        "arm-linux-gnueabihf-gcc -static -fuse-ld=gold", "clang --target=arm-none-eabi",
        "clang --target=arm-none-eabi -fuse-ld=bfd", "clang --target=arm-linux-gnueabihf -static",
        "clang --target=arm-none-eabi -fuse-ld=piggy"}) {
    must(fmt::format("rm -f out && {} -B $BUILD/libexec/piggy -nostdlib a.o -o out", driver));
    EXPECT_THAT(must("arm-none-eabi-readelf -p .comment out"), HasSubstr("piggy")) << driver;
  }
}

TEST_F(LinkCommand, CanWriteAProgramDespiteErrors) {
  assemble("b", ".word missing; function _start; .space 100");
  write("s.ld", R"(MEMORY { ROM : ORIGIN = 0, LENGTH = 16 }
    SECTIONS { .all : { *(.text* .data) } > ROM } ASSERT(0, "it is false"))");
  const std::string words = "a.o b.o -T s.ld";
  refusal(words);
  expect_as_gnu(words + " --noinhibit-exec");
  EXPECT_THAT(link(words + " --noinhibit-exec"),
              AllOf(HasSubstr("warning: undefined reference to missing"),
                    HasSubstr("warning: multiple definition of _start"), HasSubstr("ROM"),
                    HasSubstr("it is false"), Not(HasSubstr("error"))));
  refusal("a.o absent.o --noinhibit-exec");
}

TEST_F(LinkCommand, WarningsCanBeFatal) {
  EXPECT_THAT(link("a.o -e nowhere"), HasSubstr("warning: the entry symbol nowhere"));
  refusal("a.o -e nowhere --fatal-warnings");
  EXPECT_EQ(link("a.o -e nowhere -w"), "");
}

}  // namespace
}  // namespace piggy::test
