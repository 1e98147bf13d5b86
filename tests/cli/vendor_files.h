// A fixture with the files that a vendor's image is made of, and the means to look at the result.
#pragma once

#include <fmt/core.h>

#include "cli/shell.h"

namespace piggy::test {

class VendorFiles : public Shell {
 protected:
  VendorFiles() {
    must("ln -s " + kernel_path("") + " kernels");
    must(R"(
      cp kernels/stock/small.lz4.zImage zImage
      tree() { echo "/dts-v1/; / { model = \"$1\"; $2 };" | dtc -o $1.dtb; }
      tree old; tree new 'more = "so that it is the larger";'; tree quiet 'chosen { bootargs = "quiet"; };'
      { cat piece; echo 'Linux version 9.8.7 (test)'; } >tiny
      { cat tiny; tail -c 200000 Image; } >larger)");
  }

  void wrap(const std::string& options, const std::string& output) const {
    must(fmt::format(
        "mkimage -A arm -O linux -T kernel -C none -a 0x40008000 -e 0x40008000 -n vendor {} {}",
        options, output));
  }

  // Two configurations, each with its own kernel, and every hash that U-Boot has.
  void make_fit(const std::string& options, const std::string& signature = "") const {
    std::string hashes;
    for (const char* each : {"crc16-ccitt", "crc32", "md5", "sha1", "sha256", "sha384", "sha512"}) {
      hashes += fmt::format("hash-{0} {{ algo = \"{0}\"; }};", each);
    }
    const std::string kernel =
        R"(type = "kernel"; arch = "arm"; os = "linux"; load = <0x40008000>; entry = <0x40008000>;)";
    write("fit.its", fmt::format(R"(/dts-v1/; / {{ description = "Vendor"; vendor,field = <7>;
      images {{
        main {{ data = /incbin/("tiny.gz"); compression = "gzip"; {0} {1} }};
        rescue {{ data = /incbin/("zImage"); compression = "none"; {0} hash {{ algo = "sha1"; }}; }};
        board {{ data = /incbin/("old.dtb"); type = "flat_dt"; compression = "none"; {1} }};
        root {{ data = /incbin/("piece"); type = "ramdisk"; compression = "none"; {1} }}; }};
      configurations {{ default = "usual";
        spare {{ kernel = "rescue"; {2} }};
        usual {{ kernel = "main"; fdt = "board"; ramdisk = "root"; {2} }}; }}; }};)",
                                 kernel, hashes, signature));
    must(fmt::format("gzip -kf tiny; mkimage {} -f fit.its fit", options));
  }

  // The payload as it is, behind an EFI zboot header.
  void make_zboot(const std::string& payload) const {
    must(fmt::format(
        R"(perl -e 'print pack "a4a4VVx8a40", "MZ", "zimg", 64, -s "{0}", "gzip"' | cat - {0} >zboot)",
        payload));
  }

  std::string info(const std::string& file) const { return must("piggy info " + file); }

  testing::AssertionResult holds(const std::string& file, const std::string& part,
                                 const std::string& expected) const {
    const Outcome outcome = run(fmt::format(
        "rm -rf parts; piggy unpack {} -o parts && cmp parts/{} {}", file, part, expected));
    if (outcome.status == 0) return testing::AssertionSuccess();
    return testing::AssertionFailure() << outcome.out << outcome.err;
  }

  // Changes the start of a uImage's header, and mends its checksum.
  void patch_header(const std::string& file, size_t offset, const std::string& python_bytes) const {
    must(fmt::format(R"(python3 -c 'import zlib; f = bytearray(open("{0}", "rb").read()); new = {2}
f[{1}:{1} + len(new)] = new; f[4:8] = bytes(4); f[4:8] = zlib.crc32(f[:64]).to_bytes(4, "big")
open("{0}", "wb").write(f)')",
                     file, offset, python_bytes));
  }

  void patch(const std::string& file, size_t offset, const std::string& bytes) const {
    Bytes content = read(file);
    overwrite(content, offset, ByteView(bytes));
    write(file, content);
  }
};

}  // namespace piggy::test
