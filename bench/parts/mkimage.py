"""The time of piggy-mkimage beside U-Boot's mkimage, for the same flags. A job takes milliseconds,
so each figure is the mean of a batch.
"""
from collections.abc import Iterator

from harness import Bench, Command, judged, output_of, repeated

BATCH = 20
HEADER = "-A arm -O linux -T kernel -C none -a 0x40008000 -e 0x40008000 -n Linux"
SOURCE = """/dts-v1/;
/ {
  description = "Linux";
  images {
    kernel-1 {
      data = /incbin/("Image");
      type = "kernel"; arch = "arm"; os = "linux"; compression = "none";
      load = <0x40008000>; entry = <0x40008000>;
      hash-1 { algo = "sha256"; };
    };
  };
  configurations {
    conf-1 {
      kernel = "kernel-1";
      signature-1 { algo = "sha256,rsa2048"; key-name-hint = "dev"; };
    };
  };
};
"""
# In this order, since some read what an earlier one wrote.
JOBS = {
    "uImage": f"{HEADER} -d Image uImage",
    "uImage, -l": "-l uImage",
    "boot script": "-A arm -T script -C none -d boot.cmd boot.scr",
    "FIT, -f auto": f"-f auto {HEADER} -d Image auto.itb",
    "FIT from a source": "-f fit.its fit.itb",
    "FIT, -F signing": "-F -k . fit.itb",
    "FIT, signed and -E": "-E -k . -f fit.its external.itb",
    "FIT, -l": "-l fit.itb",
}


def batch(bench: Bench, program: str, flags: str) -> Command:
    return ["env", "-C", bench.work, *repeated(BATCH, [program, *flags.split()])]


def measure(bench: Bench) -> Iterator[list[str]]:
    yield ["Job", "piggy-mkimage, wall (CPU)", "mkimage", "Ratio"]
    (bench.work / "Image").write_bytes(bench.image.read_bytes())
    (bench.work / "fit.its").write_text(SOURCE)
    (bench.work / "boot.cmd").write_text("bootm $loadaddr\n")
    output_of(["openssl", "genrsa", "-out", bench.work / "dev.key", "2048"])
    drop_in = str(bench.piggy.absolute().with_name("piggy-mkimage"))
    for job, flags in JOBS.items():
        ours, theirs = bench.race(batch(bench, drop_in, flags), batch(bench, "mkimage", flags))
        yield [job, *(f"{cost.wall / BATCH * 1e3:.1f} ms ({cost.cpu / BATCH * 1e3:.1f} ms)"
                      for cost in (ours, theirs)), judged(ours.wall / theirs.wall, 1.0, digits=2)]
