// Piggy as users get it: installed, and run far from its checkout.
#include <gmock/gmock.h>

#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Installed : public testing::Test, public Scratch {
 protected:
  Installed() { must("cp " + shell_quoted(kernel_path("small/vmlinux")) + " vmlinux"); }

  void install_build() const { must(R"(cmake --install "$BUILD" --prefix "$PWD/root/usr")"); }

  // With the installed programs, and not those of the build folder.
  std::string as_user(const std::string& command) const {
    return must("set -e; PATH=$PWD/root/usr/bin:/usr/bin:/bin\n" + command);
  }

  void expect_the_main_job() const {
    must("env PATH= root/usr/bin/piggy build vmlinux -o out --codec xz --load 0x40008000");
    EXPECT_THAT(must("qemu-boot --load 0x48000000 out/uImage --until 'Linux version' "
                     "--u-boot 'setenv bootargs console=ttyAMA0' "
                     "--u-boot 'bootm 0x48000000 - $fdtcontroladdr'"),
                HasSubstr("Linux version " + release_of("small.Image")));
  }
};

// dpkg gets a root and a database of its own; apt says whether the real ones would take the
// package.
TEST_F(Installed, FromTheDebianPackage) {
  must(R"(set -e
    cpack --config "$BUILD/CPackConfig.cmake" -B "$PWD"
    apt-get --simulate --no-install-recommends install ./piggy_*.deb
    mkdir -p root/var/lib/dpkg/{info,updates}
    touch root/var/lib/dpkg/status
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=log --force-not-root --force-depends \
      --install piggy_*.deb)");
  EXPECT_THAT(must("dpkg-deb --field piggy_*.deb Depends"), HasSubstr("libc6"));
  expect_the_main_job();
  as_user(R"(
    piggy-objcopy -O binary -R .comment vmlinux Image
    cmp Image out/Image
    piggy-mkimage -l out/uImage
    piggy-ld --version
    arm-none-eabi-gcc -B root/usr/libexec/piggy -fuse-ld=bfd -nostdlib -Wl,--version | grep piggy
    clang --target=arm-none-eabi -fuse-ld=piggy -nostdlib -Wl,--version | grep piggy
    gdb-multiarch -batch -nx -x root/usr/share/piggy/overlays.gdb.py \
      -x root/usr/share/piggy/profile.gdb.py -ex 'help overlay-profile step' | grep Usage)");
}

// With no batches and no precompiled headers, a file that lacks an #include does not compile.
TEST_F(Installed, FromAGitUrlAsOneStaticFileWithoutLzo) {
  must(R"sh(set -e
    git clone -q "file://$SOURCE" clone
    cmake -S clone -B clone/build -DCMAKE_BUILD_TYPE=None -DPIGGY_STATIC=ON -DPIGGY_LZO=OFF \
      -DPIGGY_BATCHES=OFF
    cmake --build clone/build -j "$(nproc)"
    cmake --install clone/build --prefix "$PWD/root/usr"
    rm -rf clone)sh");
  EXPECT_THAT(must("file root/usr/bin/piggy"), HasSubstr("statically linked"));
  expect_the_main_job();
  EXPECT_THAT(run("root/usr/bin/piggy zimage vmlinux -o zImage --codec lzo").err,
              HasSubstr("PIGGY_LZO"));
  write("main.c", "void _start(void) {}\n");
  for (const std::string flags : {"-flto", "-flto -ffat-lto-objects"}) {
    EXPECT_THAT(must("arm-none-eabi-gcc -B root/usr/libexec/piggy -nostdlib main.c 2>&1 " + flags),
                HasSubstr("this piggy is static, so it cannot load the compiler's plug-in"));
  }
}

TEST_F(Installed, GivesACMakeProjectFirmwareAndBootImages) {
  install_build();
  write("project/main.c", R"(#include <piggy/overlay.h>
    __attribute__((section(".one"), noinline)) int one(int x) { return x + 1; }
    __attribute__((section(".two"), noinline)) int two(int x) { return one(x) * 2; }
    void start(void) {
      register int operation __asm__("r0") = 0x20;  /* semihosting: exit with a status */
      const int block[] = {0x20026, two(20)};
      register const int* argument __asm__("r1") = block;
      operation = 0x20;
      __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(argument) : "memory");
    }
    __attribute__((section(".vectors"))) void* const vectors[] = {(void*)0x20008000, start};)");
  write("project/board.ld", R"(ENTRY(start)
    MEMORY { FLASH : ORIGIN = 0, LENGTH = 64K  RAM : ORIGIN = 0x20000000, LENGTH = 32K }
    SECTIONS {
      .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > FLASH
      .bss : { *(.bss*) } > RAM
      OVERLAY : { .one { *(.one) } .two { *(.two) } } > RAM AT> FLASH
    })");
  write("project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
    project(board C)
    find_package(Piggy 0.1 REQUIRED)
    add_executable(firmware main.c)
    piggy_link_firmware(firmware SCRIPT board.ld OVERLAY_MANAGER OPTIONS --gc-sections)
    piggy_add_boot_images(board KERNEL ../vmlinux OPTIONS --codec lz4 --load 0x40008000))");
  as_user(R"(
    cmake -S project -B made -DCMAKE_PREFIX_PATH="$PWD/root/usr" -DCMAKE_SYSTEM_NAME=Generic \
      -DCMAKE_C_COMPILER=arm-none-eabi-gcc -DCMAKE_C_FLAGS='-mcpu=cortex-m3 -nostdlib' \
      -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY
    cmake --build made
    mkimage -l made/board-images/uImage
    test -s made/firmware.hex -a -s made/firmware.map -a -s made/firmware.html)");
  EXPECT_EQ(run("timeout 60 qemu-system-arm -M mps2-an385 -display none -semihosting "
                "-kernel made/firmware.bin")
                .status,
            42);
}

TEST_F(Installed, ServesBuildroot) {
  install_build();
  const std::string script = "BUILD_DIR=build root/usr/share/piggy/buildroot-post-image images ";
  EXPECT_THAT(run(script).err, HasSubstr("0 files match"));
  as_user("mkdir -p build/linux-{6.1,headers-6.1}; mv vmlinux build/linux-6.1\n" + script +
          "--codec lz4 --load 0x40008000");
  EXPECT_THAT(must("mkimage -l images/piggy/uImage"), HasSubstr("Load Address: 40008000"));
}

TEST_F(Installed, LeavesOutTheArgumentsOfBuildrootsOtherScripts) {
  install_build();
  must("mkdir -p build/linux-6.1 && mv vmlinux build/linux-6.1");
  const auto load_address = [&](const std::string& arguments) {
    return as_user("BUILD_DIR=build root/usr/share/piggy/buildroot-post-image images " + arguments +
                   " --codec lz4 && mkimage -l images/piggy/uImage | grep 'Load Address'");
  };
  EXPECT_THAT(load_address("-c genimage.cfg -- --load 0x41000000"), HasSubstr("41000000"));
  EXPECT_THAT(load_address("virt_defconfig --load 0x42000000 -c genimage.cfg"),
              HasSubstr("42000000"));
  EXPECT_THAT(load_address("--data-part-size=32M -- --load 0x43000000"), HasSubstr("43000000"));
}

TEST_F(Installed, HasAManPageAndCompletionThatKnowEachCommand) {
  install_build();
  const std::string complete = R"(source root/usr/share/bash-completion/completions/piggy
    complete_line() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _piggy piggy; echo "${COMPREPLY[*]}"; }
    )";
  EXPECT_EQ(as_user(complete + "complete_line piggy zi; complete_line piggy zimage --zre; "
                               "complete_line piggy build --codec lzm"),
            "zimage\n--zreladdr\nlzma\n");
  EXPECT_EQ(as_user(complete + R"sh(
    LC_ALL=C man --warnings -M root/usr/share/man piggy 2>&1 >page
    for command in $(complete_line piggy ''); do grep -qE "^ {7}$command( |$)" page || echo $command; done
  )sh"),
            "");
  EXPECT_THAT(as_user(complete + "complete_line piggy ''"),
              AllOf(HasSubstr("build"), HasSubstr("link")));
}

}  // namespace
}  // namespace piggy::test
