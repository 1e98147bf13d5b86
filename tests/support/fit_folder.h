// What the tests of FITs start from: a source, device trees and keys.
#pragma once

#include "support/scratch.h"

namespace piggy::test {

// Writes a.dtb and b.dtb, an empty u-boot.dtb, and keys/dev.key with its certificate.
inline void add_boards_and_key(const Scratch& folder) {
  folder.must(R"(
    set -e
    for board in a b; do
      echo "/dts-v1/; / { model = \"Board $board\"; compatible = \"acme,$board\"; };" >$board.dts
      dtc -a 8 -o $board.dtb $board.dts
    done
    echo '/dts-v1/; /memreserve/ 0x1000 0x2000; / { };' | dtc -I dts -O dtb -o u-boot.dtb
    mkdir keys
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=dev -keyout keys/dev.key -out keys/dev.crt)");
}

// As Yocto writes it. It takes the files kernel, initrd, a.dtb and b.dtb.
constexpr std::string_view kFitSource = R"(/dts-v1/;
/ {
  description = "Kernel and boards";
  #address-cells = <1>;
  images {
    kernel-1 {
      description = "Linux kernel";
      data = /incbin/("kernel");
      type = "kernel"; arch = "arm"; os = "linux"; compression = "none";
      load = <0x40008000>; entry = <0x40008000>;
      hash-1 { algo = "sha256"; };
    };
    fdt-a {
      data = /incbin/("a.dtb");
      type = "flat_dt"; arch = "arm"; compression = "none";
      hash-1 { algo = "sha256"; };
    };
    fdt-b {
      data = /incbin/("b.dtb");
      type = "flat_dt"; arch = "arm"; compression = "none"; load = <0x43000000>;
      hash-1 { algo = "sha256"; };
    };
    ramdisk-1 {
      data = /incbin/("initrd");
      type = "ramdisk"; arch = "arm"; os = "linux"; compression = "none";
      hash-1 { algo = "sha256"; };
    };
  };
  configurations {
    default = "conf-a";
    conf-a {
      description = "Board a";
      kernel = "kernel-1"; fdt = "fdt-a"; ramdisk = "ramdisk-1";
      signature-1 {
        algo = "sha256,rsa2048"; key-name-hint = "dev";
        sign-images = "kernel", "fdt", "ramdisk";
      };
    };
    conf-b {
      kernel = "kernel-1"; fdt = "fdt-b", "fdt-a";
      signature-1 { algo = "sha256,rsa2048"; key-name-hint = "dev"; };
    };
  };
};
)";

}  // namespace piggy::test
