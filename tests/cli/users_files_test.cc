// No command loses a file of the user's, however the file is named.
#include "cli/shell.h"

namespace piggy::test {
namespace {

// Each command reads the file `in`, and its last word is its output.
struct Job {
  std::string input;
  std::string command;
};

class EachCommand : public Shell, public testing::WithParamInterface<Job> {
 protected:
  EachCommand() {
    must(
        "piggy embed piece -o object && piggy-ld -e 0 object -o program && "
        "SOURCE_DATE_EPOCH=1 piggy uimage piece -o wrapped -T ramdisk");
    must("cp " + GetParam().input + " in && cp in copy && mkdir folder && " + writing("expected"));
  }

  static std::string writing(const std::string& output) {
    return "SOURCE_DATE_EPOCH=1 " + GetParam().command + " " + output;
  }
};

TEST_P(EachCommand, RefusesItsInputUnderAnotherName) {
  must("ln -s in link && ln -s /proc/self/fd/3 descriptor");
  for (const char* output : {"link", "folder/../link", "descriptor 3>>in", "- >>in"}) {
    const Outcome outcome = run(writing(output));
    EXPECT_NE(outcome.status, 0) << output;
    EXPECT_THAT(outcome.err, HasSubstr("both an input and an output")) << output;
    must("cmp in copy");
  }
}

TEST_P(EachCommand, WritesThroughLinksToAFileThatIsNotThereYet) {
  must("ln -s folder/second first && ln -s ../real folder/second && " + writing("first"));
  must("test -L first && test -L folder/second && cmp real expected");
  must("ln -s loop loop");
  EXPECT_THAT(said(1, writing("loop")), HasSubstr("Too many levels of symbolic links"));
}

TEST_P(EachCommand, KeepsTheModeOfAnOldFile) {
  const bool makes_program = GetParam().command.starts_with("piggy-ld");
  for (const auto& [old, of_program] : {std::pair{"600", "700"}, {"664", "775"}, {"750", "750"}}) {
    must(std::string("umask 022; echo old >out && chmod ") + old + " out && " + writing("out"));
    EXPECT_EQ(must("cmp out expected && stat --printf %a out"), makes_program ? of_program : old);
  }
}

// The private link stands in for the system's own to standard output.
TEST_P(EachCommand, WritesToAnOpenDescriptorInPlace) {
  must("ln -s /proc/self/fd/1 stdout && { echo FIRST; cat expected expected; echo LAST; } >both");
  for (const std::string output : {"stdout", "log"}) {
    must("{ echo FIRST && " + writing(output) + " && " + writing(output) + " && echo LAST; } >log");
    must("test -L stdout && cmp log both");
  }
  must("exec 5>gone 6<gone && rm gone && " + writing("/proc/$$/fd/5") + " && cmp expected - <&6");
  EXPECT_THAT(must("ls"), Not(HasSubstr("gone")));
}

INSTANTIATE_TEST_SUITE_P(
    UsersFiles, EachCommand,
    testing::Values(
        Job{"program", "piggy flat in -o"}, Job{"piece", "piggy compress in --codec lz4 -o"},
        Job{"piece", "piggy zimage in --codec none --text-offset 0x8000 --cpu armv7 -o"},
        Job{"piece", "piggy uimage in -T ramdisk -o"}, Job{"piece", "piggy embed in -o"},
        Job{"wrapped", "piggy repack in -o"},
        Job{"piece", "piggy fit --kernel in --load 0x40008000 -o"},
        Job{"object", "piggy-ld -e 0 in -o"}, Job{"program", "piggy-objcopy -O binary in"},
        Job{"piece", "piggy-mkimage -A arm -T ramdisk -C none -d in"}));

using UsersFiles = Shell;

TEST_F(UsersFiles, TwoOutputsCannotBeOneFile) {
  must("mkdir folder && ln -s out link && piggy embed piece -o a.o");
  for (const std::string other : {"./out", "folder/../out", "link"}) {
    EXPECT_THAT(said(2, "piggy zimage vmlinux --codec none -o out --stub-elf " + other),
                HasSubstr("two outputs"));
    for (const char* report : {"-Map ", "--map-html ", "--dependency-file "}) {
      EXPECT_THAT(said(1, std::string("piggy-ld -e 0 a.o -o out ") + report + other),
                  HasSubstr("two outputs"));
    }
  }
  EXPECT_THAT(said(2, "piggy build vmlinux -o folder --codec none --stub-elf folder/./uImage"),
              HasSubstr("two outputs"));
  EXPECT_EQ(must("test ! -e out && ls -A folder"), "");
}

TEST_F(UsersFiles, OneFailedOutputLeavesTheOthersAsTheyWere) {
  must("echo old >out && piggy embed piece -o a.o");
  said(1, "piggy zimage vmlinux --codec none -o out --stub-elf missing/stub.elf");
  said(1, "piggy-ld -e 0 a.o -o out --dependency-file missing/out.d");
  EXPECT_EQ(must("cat out"), "old\n");
}

TEST_F(UsersFiles, StandardInputIsAnInputToo) {
  must("cp piece in");
  EXPECT_THAT(said(2, "piggy embed - -o in <in"), HasSubstr("the same file as standard input"));
  must("cmp in piece");
}

TEST_F(UsersFiles, BuildKeepsItsInputs) {
  must("mkdir boot && piggy zimage vmlinux --codec none -o boot/zImage && cp boot/zImage copy");
  EXPECT_THAT(said(2, "piggy build boot/zImage -o boot --codec lz4"),
              HasSubstr("boot/zImage is both an input and an output"));
  EXPECT_EQ(must("cmp boot/zImage copy && ls -A boot"), "zImage\n");
  must("mkdir out && cp piece out/uImage");
  said(2, "piggy build vmlinux -o out --codec none --initrd out/uImage");
  must("cmp piece out/uImage");
}

TEST_F(UsersFiles, BuildServesTheFolderThatItsImageIsIn) {
  must("mkdir boot && cp Image boot/Image");
  must("piggy build boot/Image -o boot --codec none --text-offset 0x8000");
  must("cmp Image boot/Image && test -s boot/uImage");
}

TEST_F(UsersFiles, MkimageKeepsWhatAFitIsMadeFrom) {
  write("a.its", R"(/dts-v1/; / { description = "d"; images {
      one { description = "d"; type = "ramdisk"; data = /incbin/("two words"); };
      two { description = "d"; type = "ramdisk"; data = /incbin/("in"); }; }; };)");
  must("cp piece in && cp piece 'two words' && openssl genrsa -out dev.key 2048");
  const std::string before = must("cat in 'two words' a.its dev.key | cksum");
  for (const std::string arguments :
       {"-f a.its ./a.its", "-f a.its ./in", "-f a.its './two words'", "-f auto -d in ./in",
        "-f auto -d piece -i in ./in", "-f auto -d piece -k . -g dev -o sha256,rsa2048 dev.key"}) {
    EXPECT_THAT(said(1, "piggy-mkimage -A arm " + arguments), HasSubstr("both an input"))
        << arguments;
  }
  EXPECT_EQ(must("cat in 'two words' a.its dev.key | cksum"), before);
}

TEST_F(UsersFiles, TheLinkerKeepsItsFilesOfOptions) {
  must("piggy embed piece -o a.o && echo @inner >outer && echo '-e 0 a.o' >inner");
  EXPECT_THAT(said(1, "piggy-ld @outer -o ./inner"), HasSubstr("both an input"));
  EXPECT_EQ(must("cat inner"), "-e 0 a.o\n");
}

TEST_F(UsersFiles, ObjcopyConvertsInPlaceAsGnusDoes) {
  for (const std::string names : {"in", "in in", "in ./in"}) {
    must("cp vmlinux in && piggy-objcopy -O binary -R .comment " + names + " && cmp in Image");
  }
}

using ShortOfMeans = Shell;

// A thread's stack is as large as this limit, which leaves no address space for one. The limit on
// processes would not hold for root.
TEST_F(ShortOfMeans, WorkIsDoneOnOneThreadIfNoOtherCanBeMade) {
  const std::string command = "piggy compress Image --codec lz4 --threads 4 -o ";
  must(command + "free && (ulimit -s 4000000 -v 2000000 && " + command + "bound)");
  must("cmp free bound");
}

// Piggy maps the first input and then waits for the second, a pipe.
TEST_F(ShortOfMeans, AnInputThatIsCutWhileMappedIsAnError) {
  EXPECT_THAT(said(1,
                   "cp piece in && mkfifo pipe; { exec >pipe; : >in; echo more; } & "
                   "piggy uimage in pipe --type multi --load 0x8000 -o out"),
              HasSubstr("/in was cut short while it was being read"));
  must("test ! -e out");
}

TEST_F(ShortOfMeans, AKernelOverTheLimitIsRefusedBeforeItIsRead) {
  must("truncate -s 1100M big && piggy uimage Image -o uImage --load 0x8000");
  for (const std::string command :
       {"zimage big --text-offset 0x8000 --cpu armv7", "build big", "compress big --codec lz4",
        "repack uImage --kernel big", "uimage big --codec lz4 --load 0x8000",
        "zimage vmlinux --initrd big", "fit --kernel big --codec lz4 --load 0x8000"}) {
    EXPECT_THAT(said(1, "ulimit -v 1500000; piggy " + command + " -o out"), HasSubstr("1 GiB"))
        << command;
  }
}

}  // namespace
}  // namespace piggy::test
