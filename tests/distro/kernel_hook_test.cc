// piggy-kernel-hook in a root of its own, under the real dpkg. A stand-in for flash-kernel copies
// the kernel to the file `flash` with a tree appended.
#include <fmt/core.h>

#include "cli/shell.h"

namespace piggy::test {
namespace {

class KernelHook : public Shell {
 protected:
  KernelHook() {
    must(R"(set -e
      mkdir -p root/{boot,etc/kernel/postinst.d,var/tmp,var/lib/dpkg/{info,updates}} fake
      touch root/var/lib/dpkg/status board.dtb
      ln -s $SOURCE/share/debian/piggy-kernel-hook hook)");
    must(fmt::format("cp {} stock && cp {} update && cp {} config",
                     shell_quoted(kernel_path("stock/small.gzip.zImage")),
                     shell_quoted(kernel_path("stock/small.lzo.zImage")),
                     shell_quoted(kernel_path("small/.config"))));
    script("root/etc/kernel/postinst.d/zz-flash",
           R"(cd "$DPKG_ROOT/.." && [ ! -e no-flash ] && cat "$2" board.dtb >flash)");
    script("dpkg", R"(PATH=$PATH:/usr/sbin:/sbin exec dpkg --root="$PWD/root" --log=log \
                      --force-not-root --force-script-chrootless "$@")");
  }

  void script(const std::string& name, const std::string& text) const {
    write(name, "#!/bin/sh\n" + text + "\n");
    must("chmod +x " + name);
  }

  static std::string hook(const std::string& words) {
    return "PATH=$PWD/fake:$PATH DPKG_ROOT=$PWD/root ./hook " + words;
  }

  // Makes kernel.deb, which runs the hooks as Debian's kernels do.
  void pack(const std::string& kernel, int revision) const {
    must("mkdir -p deb/{DEBIAN,boot} && chmod 755 deb/DEBIAN && cp config deb/boot/config-1-arm");
    write("deb/DEBIAN/control", fmt::format("Package: kernel\nVersion: {}\nArchitecture: all\n"
                                            "Maintainer: none\nDescription: a kernel\n",
                                            revision));
    const std::string run_hooks = R"(hooks=$DPKG_ROOT/etc/kernel/${0##*[./]}.d
      [ ! -d "$hooks" ] ||
        run-parts --exit-on-error -a 1-arm -a "$DPKG_ROOT/boot/vmlinuz-1-arm" "$hooks")";
    script("deb/DEBIAN/postinst", "[ $1 = configure ] || exit 0\n" + run_hooks);
    script("deb/DEBIAN/postrm", run_hooks);
    must("cp " + kernel + " deb/boot/vmlinuz-1-arm && dpkg-deb -Znone --build deb kernel.deb");
  }

  std::string install(const std::string& kernel, int revision = 1) const {
    pack(kernel, revision);
    return said(0, "./dpkg --install kernel.deb");
  }

  void install_signed_kernel() const {
    write("config", "CONFIG_ARM64=y\n");
    must("cp " + shell_quoted(kernel_path("debian/arm64.vmlinuz")) + " stock");
    install("stock");
  }

  void turn_secure_boot_on() const {
    must(R"(mkdir -p root/sys/firmware/efi/efivars && cd root/sys/firmware/efi/efivars &&
            printf '\6\0\0\0\1' >SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c)");
  }

  void expect_piggys_stub() const {
    EXPECT_THAT(must("piggy info " + kernel_), HasSubstr("piggy's stub"));
    must("cat " + kernel_ + " board.dtb | cmp - flash");
  }

  void expect_no_trace_but(const std::string& original) const {
    must("cmp " + kernel_ + " " + original + " && cat " + original + " board.dtb | cmp - flash");
    EXPECT_EQ(must("ls -A root/boot"), "config-1-arm\nvmlinuz-1-arm\n");
    EXPECT_FALSE(has("root/var/lib/piggy"));
  }

  const std::string kernel_ = "root/boot/vmlinuz-1-arm";
  const std::string kept_ = "root/var/lib/piggy/kernels/1-arm/vmlinuz";
};

TEST_F(KernelHook, WhatIsFlashedBootsWithItsAppendedTree) {
  must(R"(qemu-system-arm -M virt,dumpdtb=virt.dtb -cpu cortex-a15 -m 512 -nodefaults -display none
          dtc -q -o board.dtb virt.dtb && fdtput -ts board.dtb / model 'Appended board')");
  must(hook("on"));
  EXPECT_THAT(install("stock"), HasSubstr("has piggy's stub"));
  expect_piggys_stub();
  must("cmp stock " + kept_);
  EXPECT_THAT(must("qemu-boot --kernel flash --until 'Machine model'"),
              HasSubstr("Appended board"));
}

TEST_F(KernelHook, OnConvertsWhatIsThereAndOffUndoesIt) {
  install("stock");
  expect_no_trace_but("stock");
  must("chmod 600 " + kernel_ + " && " + hook("on --codec=lz4"));
  expect_piggys_stub();
  EXPECT_THAT(must(hook("status")), HasSubstr("is on, with --codec lz4\n"));
  must(hook("on --codec gzip"));
  EXPECT_THAT(must("piggy info flash"), HasSubstr("gzip stream"));
  EXPECT_EQ(must("stat -c %a " + kernel_ + " " + kept_), "600\n600\n");

  must(hook("off"));
  expect_no_trace_but("stock");
  install("update", 2);
  expect_no_trace_but("update");
}

// Only the .config tells this from replacing the command line.
TEST_F(KernelHook, TakesTheConfigBesideTheKernel) {
  must("echo CONFIG_ARM_ATAG_DTB_COMPAT_CMDLINE_EXTEND=y >>config");
  install("stock");
  must(hook("on --codec lz4"));
  must("piggy zimage stock -o wanted --codec lz4 --atags-cmdline extend && cmp wanted " + kernel_);
}

TEST_F(KernelHook, FollowsUpgradesAndRemoval) {
  must(hook("on --codec lz4"));
  install("stock");
  install("update", 2);
  expect_piggys_stub();
  must("cmp update " + kept_);

  // dpkg puts piggy's image back when an upgrade fails half-way.
  script("root/etc/kernel/postrm.d/50-broken", "exit 1");
  pack("stock", 3);
  said(1, "./dpkg --install kernel.deb");
  must("rm root/etc/kernel/postrm.d/50-broken && cmp update " + kept_);
  expect_piggys_stub();

  install("stock", 3);
  must("./dpkg --remove kernel");
  EXPECT_EQ(must("find root/var -name piggy"), "");
}

TEST_F(KernelHook, NeverFailsAnInstall) {
  must("mkdir -p gone/share/piggy && cp -r $SOURCE/share/debian gone/share/piggy");
  must("ln -sf gone/share/piggy/debian/piggy-kernel-hook hook && " + hook("on"));
  EXPECT_THAT(install("config"), HasSubstr("stays as it is"));
  expect_no_trace_but("config");
  must("rm -r gone");
  EXPECT_EQ(install("stock", 2), "");
  expect_no_trace_but("stock");
}

TEST_F(KernelHook, AMistakeChangesNothing) {
  install("stock");
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"on --codec rar", "rar"},
           {"on --max-size 1K", "piggy could not make"},
           {"on --hook absent.o", "there is no file absent.o"},
           {"on --sign-key config", "go together"},
           {"on lz4", "cannot be kept"},
           {"of", "Usage"}}) {
    EXPECT_THAT(said(2, hook(words)), HasSubstr(message));
    EXPECT_EQ(must("find root/etc -type f"), "root/etc/kernel/postinst.d/zz-flash\n");
    expect_no_trace_but("stock");
  }
}

TEST_F(KernelHook, TheOptionsStayText) {
  must("cp piece 'my $(touch ran) *'");
  must(hook("on --codec lz4 --initrd my*"));
  install("stock");
  must("piggy zimage stock -o wanted --kconfig config --codec lz4 --initrd my*");
  must("cmp wanted " + kernel_);
  EXPECT_EQ(must("find . -name ran"), "");
}

TEST_F(KernelHook, AFullDiskLeavesAWholeKernel) {
  install("stock");
  const auto fill = [&](const std::string& folder) {
    script("fake/cp", "for last; do :; done; case $last in */" + folder +
                          "/*) echo half >$last; exit 1; esac; exec /bin/cp \"$@\"");
  };
  for (const char* folder : {"root/boot", "var/lib", "var/tmp"}) {
    fill(folder);
    EXPECT_THAT(said(1, hook("on --codec lz4")), HasSubstr("stays as it is")) << folder;
    expect_no_trace_but("stock");
  }
  must("rm fake/cp && " + hook("on"));
  fill("root/boot");
  EXPECT_THAT(said(1, hook("off")), HasSubstr("make room"));
  expect_piggys_stub();
  must("rm fake/cp && " + hook("off"));
  expect_no_trace_but("stock");
}

// The hook is killed before each of its writes in turn.
TEST_F(KernelHook, IsMadeGoodAfterAnInterruption) {
  install("stock");
  must(hook("on --codec none") + " && cp " + kernel_ + " made && " + hook("off"));
  script("killer", R"(echo >>calls; [ $(wc -l <calls) != "$AT" ] || { kill -9 $PPID; exit 1; }
                      PATH=/usr/bin:/bin exec ${0##*/} "$@")");
  must("for name in cp mv rm sync run-parts; do ln -s ../killer fake/$name; done");
  for (const std::string action : {"on", "off"}) {
    int call = 1;
    for (;; call++) {
      SCOPED_TRACE(fmt::format("{}, call {}", action, call));
      if (action == "off") must(hook("on"));
      const int status = run(fmt::format(": >calls; AT={} {}", call, hook(action))).status;
      must("cmp stock " + kernel_ + " || cmp made " + kernel_);
      must(hook("off"));
      expect_no_trace_but("stock");
      if (status == 0 || call == 50) break;
    }
    EXPECT_THAT(call, testing::AllOf(testing::Gt(5), testing::Lt(50)));
  }
}

TEST_F(KernelHook, TellsTheBootLoaderAgainAfterItHasFailed) {
  install("stock");
  EXPECT_THAT(said(1, "touch no-flash && " + hook("on --codec lz4")),
              HasSubstr("the boot loader's hook failed"));
  EXPECT_THAT(must(hook("status")), HasSubstr("may have an earlier kernel"));
  must("rm no-flash && " + hook("on"));
  expect_piggys_stub();
  must("rm flash && " + hook("on"));
  EXPECT_FALSE(has("flash"));
}

TEST_F(KernelHook, OverwritesNoKernelOfAnothersAndRestoresNoDamagedOne) {
  install("stock");
  must(hook("on --codec lz4") + " && cp " + kernel_ + " made && echo signature >>" + kernel_);
  EXPECT_THAT(said(1, hook("off")), HasSubstr("has been changed"));
  must("cmp stock " + kept_ + " && cp made " + kernel_ + " && truncate -s 1000 " + kept_);
  EXPECT_THAT(said(1, hook("off")), HasSubstr("is damaged"));
  must("cmp made " + kernel_);
  install("update", 2);
  must(hook("off"));
  expect_no_trace_but("update");

  // As if dpkg unpacked an upgrade while piggy is at work.
  script("fake/piggy", "[ $1 != zimage ] || cp stock " + kernel_ + "; exec $BUILD/piggy \"$@\"");
  EXPECT_THAT(said(1, hook("on")), HasSubstr("replaced meanwhile"));
  expect_no_trace_but("stock");
}

TEST_F(KernelHook, DropsASignatureOnlyWhenToldToAndSecureBootIsOff) {
  install_signed_kernel();
  EXPECT_THAT(said(1, hook("on --codec lz4")), HasSubstr("it is signed for Secure Boot"));
  expect_no_trace_but("stock");
  must(hook("on --codec lz4 --drop-signature"));
  expect_piggys_stub();
  turn_secure_boot_on();
  EXPECT_THAT(said(1, hook("on")), HasSubstr("Secure Boot is on"));
  expect_no_trace_but("stock");
}

TEST_F(KernelHook, SignsWithTheUsersKey) {
  install_signed_kernel();
  turn_secure_boot_on();
  must(R"(for name in mine other; do
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$name -keyout $name.key -out $name.crt
  done)");
  const std::string on = hook("on --codec lz4 --sign-cert mine.crt ");
  EXPECT_THAT(said(2, on + "--sign-key other.key"), HasSubstr("could not sign"));
  EXPECT_THAT(said(2, on + "--sign-key mine.key --no-efi"), HasSubstr("no entry for UEFI"));
  expect_no_trace_but("stock");

  EXPECT_THAT(said(0, on + "--sign-key mine.key"), Not(HasSubstr("warning")));
  install("stock", 2);
  expect_piggys_stub();
  must("sbverify --cert mine.crt " + kernel_ + " && " + hook("off"));
  expect_no_trace_but("stock");
}

TEST_F(KernelHook, LeavesAKernelWithADetachedSignature) {
  install("stock");
  EXPECT_THAT(said(1, "touch " + kernel_ + ".sig && " + hook("on")),
              HasSubstr("a signature that cannot be renewed"));
  must("cmp stock " + kernel_);
}

}  // namespace
}  // namespace piggy::test
