#include "cli/shell.h"

namespace piggy::test {
namespace {

using CompressCommand = Shell;

TEST_F(CompressCommand, WritesWhatTheStandardToolsRead) {
  must(R"(set -e
    for pair in gzip:gzip lzo:lzop lzma:lzma xz:xz lz4:lz4 zstd:zstd; do
      for reader in kernel u-boot; do
        [[ $pair$reader != xz:xzu-boot ]] || continue
        piggy compress - -o - --codec ${pair%:*} --for $reader <piece | ${pair#*:} -dc | cmp - piece
      done
    done
    piggy compress piece -o - --codec XZ --filter arm | xz -dc | cmp - piece
    piggy compress piece -o - --codec none | cmp - piece)");
}

TEST_F(CompressCommand, AddsTheSizeWordOnce) {
  for (const std::string codec : {"gzip", "lz4"}) {
    must("piggy compress piece -o with --size-word --codec " + codec);
    must("piggy compress piece -o without --codec " + codec);
    const Bytes with = read("with");
    EXPECT_EQ(ByteView(with).read<Le32>(with.size() - 4), 100001U);
    EXPECT_EQ(with.size() - read("without").size(), codec == "gzip" ? 0U : 4U);
  }
}

TEST_F(CompressCommand, RefusesWhatTheReaderCannotUndo) {
  const std::string command = "piggy compress piece -o out --codec ";
  EXPECT_THAT(said(2, command + "xz --for u-boot"), HasSubstr("U-Boot cannot unpack xz"));
  EXPECT_THAT(said(2, command + "gzip --for u-boot --filter arm"), HasSubstr("cannot undo"));
  EXPECT_THAT(said(2, command + "gzip --filter arm"), HasSubstr("but not in gzip"));
  EXPECT_THAT(said(2, command + "xz --filter thumb"), HasSubstr("but not thumb"));
  EXPECT_THAT(said(2, command + "zstd --size-word"), HasSubstr("has no zstd"));
  EXPECT_THAT(said(2, command + "armz"), HasSubstr("the kernel cannot unpack armz"));
  EXPECT_THAT(said(2, command + "armz --for u-boot"), HasSubstr("U-Boot cannot unpack armz"));
  EXPECT_FALSE(has("out"));
}

}  // namespace
}  // namespace piggy::test
