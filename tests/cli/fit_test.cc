// piggy fit, build --fit, and verifying signatures.
#include "cli/shell.h"
#include "support/fit_folder.h"

namespace piggy::test {
namespace {

class Fit : public Shell {
 protected:
  Fit() {
    add_boards_and_key(*this);
    write("x.its", kFitSource);
    must("cp piece kernel && seq 1000 >initrd");
  }
};

const std::string kMake =
    "piggy fit --kernel kernel --dtb a.dtb --dtb b.dtb --initrd initrd -o fit";

TEST_F(Fit, HasAConfigurationForEachBoard) {
  EXPECT_EQ(said(0, kMake + " --kernel Image --codec gzip --load 0x40008000"), "");
  const std::string listing = must("mkimage -l fit");
  EXPECT_THAT(listing, HasSubstr("FIT description: Linux-" + release_of("small.Image")));
  for (const char* line :
       {"Compression:  gzip compressed", "Load Address: 0x40008000", "Hash algo:    sha256"}) {
    EXPECT_THAT(listing, HasSubstr(line));
  }
  EXPECT_THAT(listing, HasSubstr("(conf-2)\n  Description:  Board b\n  Kernel:       kernel-1\n"
                                 "  Init Ramdisk: ramdisk-1\n  FDT:          fdt-2\n"));
  EXPECT_THAT(listing, Not(HasSubstr("@")));
  EXPECT_EQ(must("fdtget fit /configurations/conf-2 compatible"), "acme,b\n");
  must("dumpimage -T flat_dt -p 0 -o k.gz fit && zcat k.gz | cmp - Image");
}

TEST_F(Fit, HoldsA64BitAddress) {
  must(kMake + " --arch arm64 --load 0x880080000");
  EXPECT_THAT(must("mkimage -l fit"), HasSubstr("Load Address: 0x880080000"));
  must("piggy-mkimage -f auto -A arm64 -C none -a 880080000 -d kernel fit");
  EXPECT_THAT(must("mkimage -l fit"), HasSubstr("Entry Point:  0x880080000"));
}

TEST_F(Fit, IsTheSameOnEveryRun) {
  const std::string make = "SOURCE_DATE_EPOCH=7 " + kMake + " --key keys/dev.key";
  must(make + " --threads 1 && mv fit first && sleep 1 && " + make + " && cmp fit first");
}

TEST_F(Fit, RefusesWhatCannotBoot) {
  must(R"(xz -k piece && mkimage -T ramdisk -d initrd uInitrd &&
          echo '/dts-v1/; /plugin/; &uart { status = "okay"; };' | dtc -I dts -O dtb -o x.dtbo)");
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--kernel vmlinux", "which U-Boot would run as code"},
           {"--kernel piece.xz", "U-Boot cannot unpack xz"},
           {"--dtb a.dts", "a.dts: this is the source of a device tree"},
           {"--dtb x.dtbo", "this is an overlay"},
           {"--initrd uInitrd", "give the archive itself"},
           {"--key missing.key", "missing.key: cannot read"}}) {
    EXPECT_THAT(said(1, (kMake + " ").append(options)), HasSubstr(message));
  }
  EXPECT_THAT(said(2, kMake + " --key keys/dev.key --hash crc32"), HasSubstr("too weak"));
  EXPECT_THAT(said(2, kMake + " --add-key-to u-boot.dtb"), HasSubstr("needs --key"));
  EXPECT_FALSE(has("fit"));
}

TEST_F(Fit, IsAStepOfBuild) {
  const std::string build = "piggy build vmlinux -o out --codec lz4 --load 0x40008000 --why ";
  must(build);
  EXPECT_FALSE(has("out/fitImage"));
  must(build + "--fit && dumpimage -T flat_dt -p 0 -o k out/fitImage && cmp k out/zImage");
  const std::string with_key = build + "--fit-dtb a.dtb --fit-key ";
  must(with_key + "keys/dev.key && piggy info out/fitImage --key keys/dev.crt");
  EXPECT_EQ(must(with_key + "keys/dev.key | grep -c 'up to date'"), "4\n");
  EXPECT_EQ(must("cp b.dtb a.dtb; " + with_key + "keys/dev.key | grep -c 'up to date'"), "3\n");
  EXPECT_THAT(must("cp keys/dev.key prod.key; " + with_key + "prod.key"),
              HasSubstr("signed sha256,rsa2048:prod"));
}

TEST_F(Fit, VerifiesMkimagesSignaturesWithEveryFormOfKey) {
  must(R"(set -e
    mkimage -f x.its -k keys -K u-boot.dtb -r fit
    sed 's/key-name-hint/padding = "pss"; &/' x.its >pss.its
    mkimage -E -f pss.its -k keys pss
    openssl pkey -in keys/dev.key -pubout -out public.pem
    openssl pkey -in keys/dev.key -pubout -outform DER -out public.der
    openssl x509 -in keys/dev.crt -outform DER -out dev.cer
    { printf '\xef\xbb\xbf'; sed 's/$/\r/' keys/dev.crt; } >windows.crt
    openssl genrsa -out other.key 2048)");
  for (const std::string key : {"keys/dev.key", "keys/dev.crt", "public.pem", "public.der",
                                "dev.cer", "windows.crt", "u-boot.dtb"}) {
    EXPECT_THAT(must("piggy info fit --key " + key),
                HasSubstr("/configurations/conf-b/signature-1: sha256,rsa2048, verified"));
  }
  must("piggy info pss --key keys/dev.crt");
  EXPECT_THAT(said(1, "piggy info fit --key other.key"), HasSubstr("conf-a fails verification"));
  EXPECT_THAT(said(1, "piggy info Image --key other.key"), HasSubstr("no key vouches for it"));
  EXPECT_THAT(said(1, kMake + " && piggy info fit --key public.pem"),
              HasSubstr("kernel-1: no signature by this key covers it"));
}

TEST_F(Fit, CheckVerifiesToo) {
  must(
      "piggy fit --kernel Image --load 0x40008000 --dtb a.dtb --key keys/dev.key -o fit && "
      "openssl genrsa -out other.key 2048");
  const std::string check = "piggy check fit --ram 0x40000000:512M --at 0x48000000 --key ";
  EXPECT_THAT(must(check + "keys/dev.crt"), HasSubstr("sha256,rsa2048, verified"));
  EXPECT_THAT(said(1, check + "other.key"), HasSubstr("conf-1 fails verification"));
}

TEST_F(Fit, CheckSeesAnAddressThatWasReadAsDecimal) {
  must("cat Image >kernel && sed s/0x40008000/20008000/g x.its >y.its && mkimage -f y.its fit");
  EXPECT_THAT(said(1, "piggy check fit --ram 0x20000000:512M --at 0x28000000"),
              testing::ContainsRegex("0x0?1314c40"));
}

TEST_F(Fit, NoChangeGetsPastVerification) {
  must(kMake + " --key keys/dev.key --add-key-to u-boot.dtb && piggy info fit --key u-boot.dtb");
  const std::string kSignature = "/configurations/conf-2/signature-1 ";
  for (const std::string& edit : std::vector<std::string>{
           "fdtput changed /images/kernel-1 load 4096",
           "fdtput -t s changed /images/ramdisk-1 data other",
           "fdtput -t s changed /configurations/conf-2 fdt fdt-1",
           "fdtput -d changed /configurations/conf-2 ramdisk", "fdtput -c changed /images/extra",
           "fdtput -c changed /configurations/conf-2@0", "fdtput -r changed " + kSignature,
           "fdtput -t s changed /images/fdt-2 data other && piggy-mkimage -F changed",
           // The good signature of another configuration.
           "for p in value hashed-nodes; do fdtput -t bx changed " + kSignature +
               "$p $(fdtget -t bx fit /configurations/conf-1/signature-1 $p); done"}) {
    must("cp fit changed && " + edit);
    EXPECT_EQ(run("piggy info changed --key keys/dev.crt").status, 1) << edit;
  }
}

TEST_F(Fit, ASignatureMustReachAllTheData) {
  const auto verified_after = [&](const std::string& edit) {
    must("sed '" + edit + "' x.its >y.its && mkimage -k keys -f y.its fit");
    return said(1, "piggy info fit --key keys/dev.crt");
  };
  EXPECT_THAT(verified_after(R"(s/, "ramdisk";/;/)"), HasSubstr("ramdisk-1: no signature"));
  EXPECT_THAT(verified_after(R"(s/"sha256";/"crc32";/)"), HasSubstr("its data can be forged"));
}

// Every byte is under some signature in each of these, and U-Boot 2023.01 boots them.
TEST_F(Fit, FailsWhatUBootFrom202604Rejects) {
  const std::string sign_ramdisk =
      R"(/"ramdisk"; arch/a signature-1 { algo = "sha256,rsa2048"; key-name-hint = "dev"; };)";
  must("sed 's/, \"ramdisk\";/;/; " + sign_ramdisk +
       "' x.its >y.its && mkimage -k keys -f y.its fit");
  EXPECT_THAT(
      said(1, "piggy info fit --key keys/dev.crt"),
      HasSubstr("U-Boot from 2026.04 on rejects signature-1: it leaves out /images/ramdisk-1"));
  EXPECT_THAT(said(0, "piggy-mkimage -k keys -f y.its fit"),
              HasSubstr("U-Boot from 2026.04 on rejects it"));
  must("fdtput -r fit /images/ramdisk-1/hash-1 && piggy-mkimage -F -k keys fit");
  EXPECT_THAT(said(1, "piggy info fit --key keys/dev.crt"),
              HasSubstr("ramdisk-1 has no hash node"));

  must(
      "mkimage -f x.its fit && for i in $(seq 2 95); do "
      "fdtput -p -t s fit /images/ramdisk-1/hash-$i algo sha1; done");
  EXPECT_THAT(said(0, "piggy-mkimage -F -k keys fit"), HasSubstr("covers 102 nodes"));
  EXPECT_THAT(said(1, "piggy info fit --key keys/dev.crt"), HasSubstr("U-Boot has room for 100"));
}

TEST_F(Fit, HeedsTheKeysThatUBootRequires) {
  must("openssl genrsa -out other.key 2048 && " + kMake +
       " --key other.key --add-key-to u-boot.dtb && " + kMake +
       " --key keys/dev.key --add-key-to u-boot.dtb");
  EXPECT_THAT(said(1, "piggy info fit --key u-boot.dtb"),
              HasSubstr("conf-1 is not signed with the required key \"other\""));
  must("fdtput -t s u-boot.dtb /signature required-mode any && piggy info fit --key u-boot.dtb");
}

// Debian's U-Boot has no ECDSA.
TEST_F(Fit, OpenSslVerifiesEcdsa) {
  for (const std::string curve :
       {"curve=prime256v1 algo=sha256,ecdsa256", "curve=secp384r1 algo=sha384,ecdsa384"}) {
    const std::string out = must(curve + R"sh(
      set -e
      openssl ecparam -name $curve -genkey -out keys/ec.pem
      cp u-boot.dtb ec.dtb
      piggy-mkimage -f auto -A arm -C none -d kernel -k keys -g ec -o $algo -K ec.dtb fit >log
      value=$(mkimage -l fit | awk '/Sign value/ { print $3 }')
      half=$((${#value} / 2))
      printf 'asn1=SEQUENCE:s\n[s]\nr=INTEGER:0x%s\ns=INTEGER:0x%s\n' ${value::half} ${value:half} >cnf
      openssl asn1parse -genconf cnf -out signature -noout
      piggy info fit --key ec.dtb >log
      openssl dgst -${algo%,*} -prverify keys/ec.pem -signature signature kernel)sh");
    EXPECT_EQ(out, "Verified OK\n");
  }
}

TEST_F(Fit, VerifiesMkimagesEcdsaConfigurationAndItsOwn) {
  must(R"(set -e
    openssl ecparam -name prime256v1 -genkey -noout -out keys/dev.pem
    sed s/rsa2048/ecdsa256/ x.its >y.its
    mkimage -f y.its -k keys theirs
    piggy-mkimage -f y.its -k keys -K u-boot.dtb -r ours
    piggy info theirs --key u-boot.dtb
    piggy info ours --key keys/dev.pem)");
  said(1, "fdtput ours / timestamp 1 && piggy info ours --key keys/dev.pem");
}

}  // namespace
}  // namespace piggy::test
