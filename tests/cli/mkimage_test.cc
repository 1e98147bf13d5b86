// piggy-mkimage beside U-Boot's mkimage.
#include "cli/shell.h"
#include "support/fit_folder.h"

namespace piggy::test {
namespace {

class Mkimage : public Shell {
 protected:
  void expect_same_file_and_text(const std::string& flags) const {
    SCOPED_TRACE(flags);
    const std::string text = must("SOURCE_DATE_EPOCH=86400 mkimage " + flags + " theirs");
    EXPECT_EQ(must("SOURCE_DATE_EPOCH=86400 piggy-mkimage " + flags + " ours"), text);
    EXPECT_TRUE(read("ours") == read("theirs"));
    EXPECT_EQ(must("piggy-mkimage -l theirs"), text);
  }
};

TEST_F(Mkimage, MakesTheSameLegacyImages) {
  must("echo boot >boot.cmd; { head -c 64 /dev/zero | tr '\\0' '\\377'; cat piece; } >xip");
  for (const char* flags : {
           "-d piece",
           "-A arm -O linux -C none -T kernel -a 80008000 -e 0X80008000 -n 'Linux-6.1' -d Image",
           "-A ARM64 -O Linux -T RAMDisk -C gzip -n uInitrd -d piece",
           "-C none -A arm -T script -d boot.cmd",
           "-A ppc -T multi -d piece:boot.cmd:piece",
           "-A arm -T kernel_noload -C none -n 0123456789012345678901234567890123456789 -d piece",
           "-A arm -T firmware -O tee -d piece",
           "-A arm -T standalone -O u-boot -a 1000 -d piece",
           "-T filesystem -d piece",
           "-A arm -C none -x -a 8000000 -d xip",
           "-A arm -s -d piece",
           "-A mips -C none -a 0xffffffff80100000 -e 0xffffffff80100400 -d piece",
           "--architecture arm --type kernel --load-address 100 --config name --image piece",
       }) {
    expect_same_file_and_text(flags);
  }
}

TEST_F(Mkimage, KnowsEveryNameThatMkimageLists) {
  const std::string count = must(R"(
    set -e
    export SOURCE_DATE_EPOCH=1 TZ=Asia/Tokyo
    for flag in -A -O -C; do
      for name in $(mkimage $flag x 2>&1 | awk '/^\t/ { print $1 }'); do
        mkimage $flag $name -d piece theirs >theirs.txt
        piggy-mkimage $flag $name -d piece ours >ours.txt
        cmp theirs ours && cmp theirs.txt ours.txt || exit 1
        echo $name >>names
      done
    done
    wc -l <names)");
  EXPECT_GT(std::stoi(count), 50);
}

TEST_F(Mkimage, TakesAVendorsMagicAndListsAPaddedImage) {
  const std::string text = must("piggy-mkimage -M 0x4e474520 -d piece uImage");
  EXPECT_EQ(must("head -c 4 uImage"), "NGE ");
  EXPECT_EQ(must("truncate -s 128K uImage && piggy-mkimage -l uImage"), text);
  EXPECT_EQ(must("piggy-mkimage -q -l uImage"), "");
  EXPECT_THAT(said(1, "printf x | dd of=uImage bs=1 seek=99 conv=notrunc; piggy-mkimage -l uImage"),
              HasSubstr("fails its checksum"));
}

TEST_F(Mkimage, KeepsTheListingOutOfAnImageOnAPipe) {
  must("export SOURCE_DATE_EPOCH=1; mkimage -d piece u && piggy-mkimage -d piece - | cmp - u");
}

TEST_F(Mkimage, RefusesWithStatusOneAndLeavesTheOldFile) {
  write("old", "old");
  for (const auto& [flags, message] : std::vector<std::pair<std::string, std::string>>{
           {"-T imximage -d piece", "piggy makes no format of a boot ROM"},
           {"-A arm -a 0x880080000 -d piece", "use a FIT"},
           {"-a 80008000h -d piece", "is not a hex number"},
           {"-A aarch64 -d piece", "arm64            AArch64"},
           {"-x -d piece", "must start with 64 bytes of 0xff"},
           {"-T multi -d piece:missing", "missing: cannot read"},
           {"-d /dev/null", "the file is empty"},
           {"-A arm", "give it with -d FILE"},
           {"-l", "this is not a uImage or a FIT"},
           {"-F", "this is not a FIT"},
           {"-f auto", "needs -d FILE"},
           {"-f auto -d piece -E -B 300", "is not a power of two"},
           {"-f auto -d piece -E -p 10", "inside the tree"},
           {"-f auto -d piece -N pkcs11", "-N is not supported"},
           {"-Z", "-Z is not a flag"}}) {
    EXPECT_THAT(said(1, "PIGGY_OTHER_MKIMAGE=none piggy-mkimage " + flags + " old"),
                HasSubstr(message));
  }
  EXPECT_EQ(must("cat old"), "old");
}

TEST_F(Mkimage, WarnsInItsOwnFlags) {
  EXPECT_THAT(said(0, "piggy-mkimage -A arm -a 8000 -d piece u"), HasSubstr("help: use -C none"));
  EXPECT_THAT(said(0, "piggy-mkimage -A arm -C none -a 7FC0 -e 8000 -d piece u"),
              HasSubstr("use -a 0x8000 -e 0x8000"));
  EXPECT_THAT(said(0, "head -c 8388609 /dev/zero | gzip >z; piggy-mkimage -A arm -d z u"),
              HasSubstr("unpacks to 8,388,609 bytes"));
  EXPECT_EQ(said(0, "piggy-mkimage -A arm -T ramdisk -C gzip -d piece u"), "");
}

// The copy's vmlinux is taken as it is, so only the steps in arch/arm/boot run.
TEST_F(Mkimage, ServesKbuildsMakeUImage) {
  const std::string log = must("tree=" + shell_quoted(kernel_path("small")) + R"(
    set -e
    unset MAKEFLAGS MAKELEVEL
    export ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf- SOURCE_DATE_EPOCH=1700000000
    cp -a "$tree" tree
    mkdir bin
    ln -s "$BUILD/piggy-mkimage" bin/mkimage
    make_uimage() { make -C tree -o vmlinux uImage LOADADDR=0x40008000 V=1; }
    make_uimage >theirs.log
    mv tree/arch/arm/boot/uImage theirs
    PATH=$PWD/bin:$PATH make_uimage
    cmp theirs tree/arch/arm/boot/uImage
    PATH=$PWD/bin:$PATH mkimage -V)");
  EXPECT_THAT(log, HasSubstr("Load Address: 40008000"));
  EXPECT_THAT(log, HasSubstr("(piggy "));
}

class MkimageFit : public Shell {
 protected:
  MkimageFit() {
    add_boards_and_key(*this);
    write("x.its", kFitSource);
    // A size that leaves the device trees aligned, where mkimage puts them too.
    must("head -c 100000 piece >kernel && seq 1000 >initrd");
  }

  // A digest of the tree in sorted order.
  std::string content_of(const std::string& file) const {
    return must("dtc -q -s -I dtb -O dts " + file + " | grep -v creator | md5sum");
  }

  void expect_same_fit(const std::string& flags) const {
    SCOPED_TRACE(flags);
    const std::string text = must("SOURCE_DATE_EPOCH=86400 mkimage " + flags + " theirs");
    EXPECT_EQ(must("SOURCE_DATE_EPOCH=86400 piggy-mkimage " + flags + " ours"), text);
    EXPECT_EQ(content_of("ours"), content_of("theirs"));
    EXPECT_EQ(must("piggy-mkimage -l theirs"), text);
    must("dumpimage -T flat_dt -p 2 -o second ours && cmp second b.dtb && piggy info ours");
  }
};

TEST_F(MkimageFit, MakesTheSameTreeAndText) {
  must(R"(for algo in crc16-ccitt crc32 md5 sha1 sha384 sha512; do
            sed "s/\"sha256\"/\"$algo\"/" x.its >$algo.its
          done
          sed '/Board a/a fpga = "fdt-a", "fdt-b"; loadables = "fdt-a", "fdt-b";' x.its >lists.its)");
  for (const char* flags :
       {"-f x.its", "-f lists.its", "-D '-I dts -O dtb -p 2000' -f x.its", "-E -f x.its",
        "-E -B 200 -f x.its", "-E -B 0x1000 -p 0x1000 -f x.its", "-f crc16-ccitt.its",
        "-f crc32.its", "-f md5.its", "-f sha1.its", "-f sha384.its", "-f sha512.its",
        "-f auto -A arm -C none -a 8000 -n Linux -d kernel -b a.dtb -b b.dtb -i initrd",
        "-f auto -A arm -T firmware -O u-boot -C none -E -d kernel -b a.dtb -b b.dtb"}) {
    expect_same_fit(flags);
  }
}

TEST_F(MkimageFit, PutsExternalDataWhereMkimageDoes) {
  must(R"(export SOURCE_DATE_EPOCH=1; flags='-E -B 1000 -p 2000 -f x.its'
          mkimage $flags theirs && piggy-mkimage $flags ours && cmp -i 8192 theirs ours)");
}

TEST_F(MkimageFit, AlignsEveryDeviceTreeToEightBytes) {
  for (const std::string flags : {"", "-E", "", "-E -p 1000", "-E"}) {
    must("printf more >>kernel && piggy-mkimage -k keys -f x.its " + flags + " fit");
    must("piggy info fit --key keys/dev.crt");
    const Bytes fit = read("fit");
    for (const char* dtb : {"a.dtb", "b.dtb"}) {
      EXPECT_EQ(ByteView(fit).find(ByteView(read(dtb)).text()).value_or(1) % 8, 0U) << flags;
    }
  }
}

TEST_F(MkimageFit, SignsImagesWithMkimagesValuesAndKeyNode) {
  const std::string flags =
      " -f auto -A arm -C none -d kernel -b a.dtb -k keys -g dev -o sha256,rsa2048 -r -K ";
  must("cp u-boot.dtb theirs.dtb && cp u-boot.dtb ours.dtb");
  EXPECT_EQ(must("SOURCE_DATE_EPOCH=1 piggy-mkimage" + flags + "ours.dtb ours"),
            must("SOURCE_DATE_EPOCH=1 mkimage" + flags + "theirs.dtb theirs"));
  EXPECT_EQ(content_of("ours.dtb"), content_of("theirs.dtb"));
  EXPECT_THAT(said(0, "piggy info ours --key ours.dtb"), HasSubstr("only the images of conf-1"));
}

TEST_F(MkimageFit, SignsLaterAsYoctoDoes) {
  EXPECT_EQ(said(0, "piggy-mkimage -D '-I dts -O dtb -p 2000' -f x.its fit"), "");
  EXPECT_THAT(must("piggy-mkimage -F -k keys -c hello -r fit"),
              HasSubstr("Signature written to 'fit', node '/configurations/conf-b/signature-1'"));
  EXPECT_EQ(must("fdtget fit /configurations/conf-a/signature-1 comment"), "hello\n");
  EXPECT_THAT(must("piggy-mkimage -f auto-conf -k keys -o sha256,rsa2048 -g dev -K u-boot.dtb -r "
                   "-d /dev/null unused"),
              HasSubstr("Public key written to 'u-boot.dtb', node '/signature/key-dev'"));
  EXPECT_EQ(must("fdtget u-boot.dtb /signature/key-dev required"), "conf\n");
  must("piggy info fit --key u-boot.dtb && piggy info unused --key u-boot.dtb");
  EXPECT_EQ(must("mkimage -l fit"), must("piggy-mkimage -l fit"));
}

TEST_F(MkimageFit, MovesTheDataOfASignedFitWithoutTheKey) {
  must("SOURCE_DATE_EPOCH=1 mkimage -f x.its -k keys fit");
  for (const std::string flags : {"-E", "-E -p 4000", "-E -B 200", ""}) {
    EXPECT_EQ(said(0, "piggy-mkimage -F " + flags + " fit && piggy info fit --key keys/dev.crt"),
              "");
  }
  EXPECT_THAT(said(0, "piggy-mkimage -F -t fit"), HasSubstr("conf-a/signature-1 no longer holds"));
}

TEST_F(MkimageFit, SigningThatCannotBeDoneTouchesNothing) {
  must(R"(piggy-mkimage -f x.its fit && md5sum fit u-boot.dtb >sums && mkdir none
          openssl genpkey -algorithm EC -pkeyopt group:prime256v1 -out ec.pem
          openssl genrsa -out short.key 1024
          openssl pkey -in keys/dev.key -aes128 -passout pass:secret -out locked.key)");
  for (const auto& [flags, message] : std::vector<std::pair<std::string, std::string>>{
           {"-k none", "none/dev.key: cannot read"},
           {"-G ec.pem", "the algorithm is sha256,rsa2048, but the key is ecdsa256"},
           {"-G keys/dev.crt", "a public key or a certificate cannot sign"},
           {"-G short.key", "U-Boot cannot use this key: RSA of 1024 bits"},
           {"-G locked.key", "put its password in MKIMAGE_SIGN_PASSWORD"},
           {"-G piece", "this is not a key"},
           {"-k keys -o md5,rsa2048", "is not a signature algorithm"},
           {"-k keys -K a.dts", "a.dts: this is not a FIT or a compiled device tree"}}) {
    const Outcome outcome = run("piggy-mkimage -F -r -K u-boot.dtb " + flags + " fit");
    EXPECT_EQ(outcome.status, 1) << flags;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  must("md5sum -c sums && MKIMAGE_SIGN_PASSWORD=secret piggy-mkimage -F -G locked.key fit");
}

TEST_F(MkimageFit, NamesTheMistakesInASource) {
  const auto after = [&](int status, const std::string& edit) {
    return said(status, "sed '" + edit + "' x.its >y.its && piggy-mkimage -k keys -f y.its fit");
  };
  EXPECT_THAT(after(0, "s/load = <0x40008000>/load = <20008000>/"),
              HasSubstr("if hex was meant, write load = <0x20008000>;"));
  EXPECT_THAT(after(0, "s/hash-1/hash@1/"), HasSubstr("write \"hash-1\""));
  EXPECT_THAT(after(0, R"(s/, "ramdisk";/;/)"), HasSubstr("does not cover /images/ramdisk-1"));
  EXPECT_THAT(after(0, R"(s/"none"/"lz4"/)"), HasSubstr("the label says lz4"));
  EXPECT_THAT(after(0, "/Kernel and boards/d"), HasSubstr("root has no description"));
  EXPECT_THAT(after(1, "5s/ /\u00a0/"), HasSubstr("line 5 has a no-break space"));
  EXPECT_THAT(after(1, "s/a.dtb/a.dts/"), HasSubstr("this is the source of a device tree"));
  EXPECT_THAT(after(1, R"(s/"sha256";/"sha3";/)"), HasSubstr("\"sha3\" is not a hash algorithm"));
  EXPECT_THAT(after(1, "/hash-1/d"), HasSubstr("/images/kernel-1 has no hash"));
  EXPECT_THAT(after(1, "s/hash-1/cipher/"), HasSubstr("piggy does not encrypt"));
  EXPECT_THAT(after(1, "s/<1>;/<1>/"), HasSubstr("y.its:5"));
}

TEST_F(MkimageFit, ReadsASourceHoweverItWasSaved) {
  must(R"(set -e
    export SOURCE_DATE_EPOCH=1
    piggy-mkimage -f x.its plain
    folder='a "b" $(c)'
    mkdir "$folder"
    mv kernel initrd a.dtb b.dtb "$folder"
    echo decoy >kernel
    { printf '\xef\xbb\xbf// ядро\r\n'; sed 's/$/\r/' x.its; } >"$folder/windows.its"
    piggy-mkimage -f "$folder/windows.its" fit
    cmp plain fit
    cd "$folder"
    cat ../x.its | piggy-mkimage -f - fit
    cmp ../plain fit)");
  EXPECT_THAT(said(1, "iconv -t UTF-16 x.its >y.its; piggy-mkimage -f y.its fit"),
              HasSubstr("save it as UTF-8"));
}

}  // namespace
}  // namespace piggy::test
