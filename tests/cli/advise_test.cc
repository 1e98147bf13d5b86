#include <filesystem>

#include "base/text.h"
#include "cli/shell.h"

namespace piggy::test {
namespace {

class Advise : public Shell {
 protected:
  static constexpr const char* kKernel = " piece --text-offset 0x8000 --cpu armv7 ";

  // The value of a Python expression over the report `r` and its codecs by name, `c`.
  std::string ask(const std::string& options, const std::string& expression) const {
    return ask_of(kKernel + options, expression);
  }
  std::string ask_of(const std::string& arguments, const std::string& expression) const {
    return run("piggy advise " + arguments +
               " --json | python3 -c 'import json, sys; r = json.load(sys.stdin); "
               "c = {each[\"codec\"]: each for each in r[\"codecs\"]}; print(" +
               expression + ", end=\"\")'")
        .out;
  }
  std::string winner(const std::string& options) const { return ask(options, R"(r["winner"])"); }
};

TEST_F(Advise, SlowStorageWantsTheSmallestAndFastStorageTheQuickest) {
  EXPECT_EQ(ask("--storage 1kB/s", R"(r["winner"] == min(c, key=lambda n: c[n]["size"]))"), "True");
  EXPECT_THAT(winner("--storage 10GB/s --mhz 100"), testing::AnyOf("none", "lz4"));
  EXPECT_EQ(ask("--storage 1MB/s", "sorted(c)"),
            "['armz', 'gzip', 'lz4', 'lzma', 'lzo', 'none', 'xz', 'zstd']");
}

TEST_F(Advise, ShowsATableAndLabelsItsTimes) {
  const std::string text = must(std::string("piggy advise") + kKernel + "--storage 12MB/s");
  EXPECT_THAT(text, HasSubstr("on cortex-a7 (assumed) at 800 MHz (assumed), read at 12 MB/s"));
  EXPECT_THAT(text, HasSubstr("(estimates)"));
  EXPECT_THAT(text, testing::ContainsRegex("\n  \\* [a-z0-9]+ +[0-9,]+ +[0-9]+ ms .* =+#*\n"));
  EXPECT_THAT(text, HasSubstr("The speed of this core is an assumption"));
  EXPECT_THAT(must(std::string("piggy advise") + kKernel + "--storage 1GB/s"),
              HasSubstr("read at 1000 MB/s"));
}

TEST_F(Advise, ShowsARangeWhereTheCoresSpeedIsAssumed) {
  const auto range = testing::ContainsRegex("[0-9]-[0-9]+ ms");
  const std::string advise = std::string("piggy advise") + kKernel + "--storage 12MB/s ";
  EXPECT_THAT(must(advise + "--core cortex-a7"), range);
  EXPECT_THAT(must(advise + "--core cortex-a9"), Not(range));
  EXPECT_THAT(must(advise + "--core cortex-a7 --measured xz:50ms"), Not(range));
  must("piggy zimage vmlinux --codec lz4 -o z");
  EXPECT_THAT(must("piggy check z --core cortex-a7"), range);
  EXPECT_THAT(must("piggy check z --core cortex-a9"), Not(range));
  EXPECT_EQ(ask("--storage 1M", R"(c["xz"]["unpack_seconds_range"][0] < c["xz"]["unpack_seconds"])"
                                R"( < c["xz"]["unpack_seconds_range"][1])"),
            "True");
}

TEST_F(Advise, ItsFirstRowIsTheInputsOwnStubAndCodec) {
  const std::string stock = kernel_path("stock/small.xz.zImage");
  const std::string text = must("piggy advise --storage 12MB/s " + stock);
  const std::string size = with_commas(std::filesystem::file_size(stock));
  EXPECT_THAT(text, testing::ContainsRegex("\\(estimates\\)\nnow xz +" + size +
                                           " [^\n]* the kernel's stub\n"));
  EXPECT_THAT(text, HasSubstr("s sooner than what you ship now.\n"));
}

TEST_F(Advise, OrTheKernelsStubWithTheCodecThatIsNamed) {
  const std::string advise = std::string("piggy advise") + kKernel + "--storage 12MB/s ";
  EXPECT_THAT(must(advise), HasSubstr("add --shipped CODEC"));
  EXPECT_EQ(ask("--storage 12MB/s", R"(r["shipped"], r["gain"])"), "None None");
  EXPECT_THAT(must(advise + "--shipped gzip"),
              testing::ContainsRegex("\nnow gzip +~[^\n]* the kernel's stub\n"));
  const std::string slower = R"(r["shipped"]["cycles"] > c["xz"]["cycles"])";
  EXPECT_EQ(ask("--storage 1M --shipped xz", slower), "True");
  EXPECT_EQ(ask("--storage 1M --shipped xz --filter --best", slower), "True");
  EXPECT_THAT(said(2, advise + "--shipped zstd"), HasSubstr("--shipped"));
}

TEST_F(Advise, SaysWhenPiggyWouldNotBeSooner) {
  const std::string verdict = "piggy would not be sooner than what you ship now.\n";
  const std::string advise = std::string("piggy advise") + kKernel;
  EXPECT_THAT(must(advise + "--storage 10GB/s --shipped none"), HasSubstr(verdict));
  EXPECT_THAT(must(advise + "--storage 100kB/s --shipped none -o best"), Not(HasSubstr(verdict)));
  EXPECT_THAT(must("piggy advise best --storage 100kB/s"), HasSubstr(verdict));
  EXPECT_EQ(ask_of("best --storage 100kB/s",
                   R"(r["shipped"]["unpacker"], r["gain"]["seconds"], r["gain"]["sooner"])"),
            "piggy 0.0 no");
}

TEST_F(Advise, SaysWhenThatDependsOnTheCoresSpeed) {
  // Only the smallest fit, and at this rate the winner saves as much reading as it takes to unpack.
  const std::string limit = " --max-size " + ask("--storage 1M", R"(c["xz"]["size"])");
  const std::string rate = ask(
      "--storage 1M --shipped none" + limit,
      R"(int((r["shipped"]["size"] - c[r["winner"]]["size"]) / c[r["winner"]]["unpack_seconds"]))");
  EXPECT_THAT(must(std::string("piggy advise") + kKernel + "--shipped none --storage " + rate +
                   "B/s" + limit),
              HasSubstr("piggy may not be sooner than what you ship now"));
}

TEST_F(Advise, ALoaderUnpacksWhatHasNoStub) {
  must("gzip -k piece && piggy compress piece --codec zstd -o piece.zst");
  const std::string board = " --text-offset 0x8000 --cpu armv7 --storage 1M";
  EXPECT_EQ(ask_of("piece.gz" + board, R"(r["shipped"]["unpacker"], r["shipped"]["size"])"),
            "loader " + std::to_string(read("piece.gz").size()));
  EXPECT_THAT(said(0, "piggy advise piece.zst" + board),
              HasSubstr("its time with zstd is not known"));
}

TEST_F(Advise, ItsFiguresAreThoseOfTheZImageThatPiggyMakes) {
  must(std::string("cp Image piece && piggy zimage") + kKernel + "--codec xz -o xz");
  EXPECT_EQ(ask("--storage 1MB/s", R"(c["xz"]["size"])"), std::to_string(read("xz").size()));
  EXPECT_THAT(
      must("piggy check xz --core cortex-a7 --json"),
      HasSubstr("\"instructions\": " + ask("--storage 1MB/s", R"(c["xz"]["instructions"])") + ","));
}

TEST_F(Advise, TheUnpackTimeFollowsTheContent) {
  const std::string instructions = R"(c["xz"]["instructions"])";
  const double code = std::stod(ask("--storage 1MB/s", instructions));
  must("truncate -s 4096 piece && truncate -s 100001 piece");
  EXPECT_LT(std::stod(ask("--storage 1MB/s", instructions)), code / 3);
}

TEST_F(Advise, PassesOverWhatDoesNotFit) {
  const std::string board = "--storage 10GB/s --mhz 100 --max-size ";
  const std::string quickest = winner(board + "1M");
  const std::string size = ask(board + "1M", R"(r["codecs"][0]["size"])");
  EXPECT_EQ(winner(board + size), quickest);
  EXPECT_NE(winner(board + std::to_string(std::stoul(size) - 1)), quickest);
  EXPECT_EQ(winner(board + "1K"), "None");
  EXPECT_THAT(said(1, "piggy advise" + std::string(kKernel) + board + "1K -o out"),
              HasSubstr("more than --max-size allows"));
  EXPECT_THAT(said(1, "piggy zimage" + std::string(kKernel) + "--codec lz4 --max-size 1K -o out"),
              HasSubstr("more than --max-size allows"));
  EXPECT_FALSE(has("out"));
}

TEST_F(Advise, AMeasuredTimeScalesEveryCodec) {
  const std::string ratio = R"(round(c["xz"]["unpack_seconds"] / c["lz4"]["unpack_seconds"], 6))";
  EXPECT_EQ(
      ask("--storage 1MB/s --measured 'ZSTD:153 ms'", R"(round(c["zstd"]["unpack_seconds"], 6))"),
      "0.153");
  EXPECT_EQ(ask("--storage 1MB/s --measured zstd:1.5s", ratio), ask("--storage 1MB/s", ratio));
  const std::string now = R"(round(r["shipped"]["unpack_seconds"] / c["xz"]["unpack_seconds"], 6))";
  EXPECT_EQ(ask("--storage 1MB/s --shipped xz --measured zstd:1.5s", now),
            ask("--storage 1MB/s --shipped xz", now));
}

TEST_F(Advise, ReadsRatesAsPeopleWriteThem) {
  for (const auto& [text, rate] : {std::pair{"12MB/s", "12000000"},
                                   {"'1.5 MiB/s'", "1572864"},
                                   {"12mb/s", "12000000"},
                                   {"2M", "2097152"},
                                   {"100Mbps", "12500000"}}) {
    EXPECT_EQ(ask(std::string("--storage ") + text, R"(int(r["storage_bytes_per_second"]))"), rate);
  }
}

TEST_F(Advise, RefusesWhatItCannotUse) {
  const std::string advise = std::string("piggy advise") + kKernel;
  EXPECT_THAT(said(2, advise), HasSubstr("add --storage"));
  for (const char* rate : {"12", "0MB/s", "-3MB/s", "1,5MB/s", "nanMB/s", "12MBps", "fast"}) {
    EXPECT_THAT(said(2, advise + "--storage=" + rate), HasSubstr("is not a rate")) << rate;
  }
  EXPECT_THAT(said(2, advise + "--storage 12Mb/s"), HasSubstr("bits or bytes"));
  EXPECT_THAT(said(2, advise + "--storage 1M --mhz 0"), HasSubstr("cannot be 0"));
  EXPECT_THAT(said(2, advise + "--storage 1M --measured 153"), HasSubstr("zstd:153ms"));
  EXPECT_THAT(said(1, advise + "--storage 1M --core arm926"), HasSubstr("cannot run on arm926"));
}

TEST_F(Advise, CodecAutoMakesTheWinner) {
  const std::string board = "--storage 2MB/s --core cortex-a9 ";
  const std::string zimage = std::string("piggy zimage") + kKernel;
  must(zimage + "-o named --codec " + winner(board));
  must(zimage + board + "-o auto --codec auto && cmp auto named");
  must(std::string("piggy advise") + kKernel + board + "-o advised -j 1 && cmp advised named");
  EXPECT_THAT(said(2, zimage + "-o z --codec auto"), HasSubstr("add --storage"));
  EXPECT_THAT(said(2, zimage + board + "-o z"), HasSubstr("add --codec auto"));

  const std::string build = std::string("piggy build") + kKernel + "-o out --codec auto --why ";
  must(build + board + "&& cmp out/zImage named");
  EXPECT_THAT(must(build + board), Not(HasSubstr("because")));
  EXPECT_THAT(must(build + "--storage 1kB/s --core cortex-a9"), HasSubstr("--storage"));
}

}  // namespace
}  // namespace piggy::test
