// What piggy-mkimage and piggy-objcopy hand to the tools that they stand in for.
#include "cli/shell.h"

namespace piggy::test {
namespace {

class RealTools : public Shell {
 protected:
  RealTools() {
    must(R"(mkdir ours && ln -s $BUILD/piggy-mkimage ours/mkimage &&
            ln -s $BUILD/piggy-objcopy ours/arm-linux-gnueabihf-objcopy)");
  }

  // With piggy first on the path, under the real tool's name, the same output and one note more.
  void expect_handed_over(const std::string& command, const std::string& cause) const {
    SCOPED_TRACE(command);
    const std::string text = must("SOURCE_DATE_EPOCH=1 " + command + " && mv out theirs");
    const Outcome ours = run("SOURCE_DATE_EPOCH=1 PATH=$PWD/ours:$PATH " + command);
    EXPECT_EQ(ours.status, 0);
    EXPECT_EQ(ours.out, text);
    EXPECT_THAT(ours.err,
                testing::ContainsRegex("^note: [^\n]*" + cause + "[^\n]*hands the command to /"));
    must("cmp theirs out");
  }

  // Says how it was started, and what its input is.
  void make_stand_in(const std::string& path) const {
    write(path, "#!/bin/sh\nprintf '[%s]' \"$@\"; cat; [ $# = 1 ] || exit 7\n");
    must("chmod +x " + path);
  }
};

TEST_F(RealTools, MkimageMakesAndListsTheFormatsOfBootRoms) {
  expect_handed_over("mkimage -T stm32image -a c0100000 -e c0100000 -d piece out", "stm32image");
  const std::string listing = must("mkimage -l out");
  EXPECT_THAT(listing, HasSubstr("STM32"));
  EXPECT_EQ(must("piggy-mkimage -l out"), listing);
  expect_handed_over("mkimage -n rk3399 -T rksd -d piece out", "rksd");
  expect_handed_over("mkimage -A arm -T firmware_ivt -C none -d piece out", "firmware_ivt");
  EXPECT_EQ(must("piggy-mkimage -l out"), must("mkimage -l out"));
  EXPECT_THAT(said(1, "piggy-mkimage -l piece"), HasSubstr("this is not a uImage or a FIT"));
}

TEST_F(RealTools, MkimageEncrypts) {
  write("secret.its", R"(/dts-v1/; / { description = "x";
    images { kernel { data = /incbin/("piece"); type = "kernel"; arch = "arm"; os = "linux";
      compression = "none"; load = <0x8000>; entry = <0x8000>;
      cipher { algo = "aes128"; key-name-hint = "key"; iv-name-hint = "iv"; }; }; };
    configurations { default = "c"; c { kernel = "kernel"; }; }; };)");
  must("head -c 16 piece >key.bin && tail -c 16 piece >iv.bin");
  expect_handed_over("mkimage -k . -f secret.its out", "does not encrypt");
  // The other tool would find the pipe empty.
  EXPECT_THAT(said(1, "cat theirs | sed s/unciphered/unciphereD/ | piggy-mkimage -F /dev/stdin"),
              Not(HasSubstr("hands")));
}

TEST_F(RealTools, AKeyInATokenGoesOnWithEveryWordAndTheInput) {
  make_stand_in("other");
  const std::string piggy = "echo 1234 | PIGGY_OTHER_MKIMAGE=./other piggy-mkimage ";
  const Outcome engine = run(piggy + "'a b' -F -N pkcs11");
  EXPECT_EQ(engine.status, 7);
  EXPECT_EQ(engine.out, "[a b][-F][-N][pkcs11]1234\n");
  EXPECT_THAT(said(7, piggy + "-F -k 'pkcs11:pin-value=9876' fit"),
              testing::AllOf(HasSubstr("PKCS#11"), Not(HasSubstr("9876"))));
}

TEST_F(RealTools, ObjcopyCopiesElfAndTakesOtherFlags) {
  must("piggy-objcopy -O ihex -j .head.text vmlinux head.hex && echo '-O binary' >flags");
  for (const auto& [words, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--strip-debug vmlinux", "ELF to ELF"},
           {"--only-section=.text --set-section-flags .text=alloc,readonly vmlinux", "--set-sec"},
           {"-O verilog -j .head.text vmlinux", "verilog"},
           {"-I binary -O elf32-bigarm piece", "elf32-bigarm"},
           {"-O srec head.hex", "Intel HEX"},
           {"@flags vmlinux", "in a file"}}) {
    expect_handed_over("arm-linux-gnueabihf-objcopy " + words + " out", cause);
  }
}

TEST_F(RealTools, ObjcopyIsOneForTheInputsMachine) {
  must("echo 'int f;' | clang --target=aarch64 -xc -c - -o wide.o");
  const std::string piggy = "CROSS_COMPILE=arm-linux-gnueabihf- piggy-objcopy --prefix-symbols=k_ ";
  EXPECT_THAT(said(0, piggy + "wide.o"), HasSubstr("aarch64-linux-gnu-objcopy\n"));
  EXPECT_THAT(must("llvm-nm wide.o"), HasSubstr("k_f"));
  EXPECT_THAT(said(0, "piggy-objcopy -S vmlinux out"), HasSubstr("/arm-linux-gnueabihf-objcopy\n"));
}

TEST_F(RealTools, NeverHideAMistake) {
  for (const char* command :
       {"piggy-mkimage -d absent out", "piggy-mkimage -a xyz -d piece out",
        "piggy-objcopy -O binary absent out", "piggy-objcopy -O binary piece out"}) {
    EXPECT_THAT(said(1, command), Not(HasSubstr("hands"))) << command;
  }
  EXPECT_FALSE(has("out"));
}

TEST_F(RealTools, WithOnlyPiggyOnThePathTheyRefuse) {
  write("mkimage", "#!/bin/sh\nexec $BUILD/piggy-mkimage \"$@\"\n");
  const std::string alone = "chmod +x mkimage && timeout 20 env PATH=ours:.:$BUILD ";
  EXPECT_THAT(said(1, alone + "mkimage -T rksd -d piece out"),
              testing::AllOf(HasSubstr("error: -T rksd"), HasSubstr("no other mkimage is there")));
  EXPECT_THAT(said(1, alone + "arm-linux-gnueabihf-objcopy vmlinux out"),
              HasSubstr("no other objcopy for ARM is there"));
  EXPECT_FALSE(has("out"));
}

}  // namespace
}  // namespace piggy::test
