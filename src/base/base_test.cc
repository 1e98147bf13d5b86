#include <gmock/gmock.h>

#include <atomic>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "support/scratch.h"

namespace piggy {
namespace {

using test::error_of;
using testing::HasSubstr;

TEST(Bytes, ReadsBothByteOrdersAtAnyAlignment) {
  const ByteView bytes("\x01\x02\x03\x04\x05");
  EXPECT_EQ(bytes.read<Le32>(1), 0x05040302U);
  EXPECT_EQ(bytes.read<Be32>(1), 0x02030405U);
  EXPECT_EQ(bytes_of(Be16(0x4142)).text(), "AB");
}

TEST(Bytes, GivesTheOffsetInTheWholeFile) {
  const ByteView part = ByteView("0123456789").slice(4, 4);
  EXPECT_EQ(error_of([&] { part.read<Le32>(2, "the size"); }),
            "error: the size needs 4 bytes at offset 0x6, but the data ends at 0x8\n"
            "help: the file is cut short or damaged; copy or build it again\n");
}

TEST(Bytes, RefusesSizesThatWrapAround) {
  const ByteView bytes("0123456789");
  EXPECT_THROW(bytes.slice(2, UINT64_MAX), Error);
  EXPECT_THROW(bytes.from(11), Error);
  EXPECT_THROW(bytes.table<Le32>(0, uint64_t{1} << 62, "a table"), Error);
  EXPECT_THROW(bytes.c_string(0), Error);
  EXPECT_TRUE(bytes.from(10).empty());
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\033[2J\n\xff"), "a\\x1b[2J\\x0a\\xff");
  EXPECT_EQ(printable("Grüße 内核"), "Grüße 内核");
  EXPECT_EQ(printable(std::string_view("a\0b", 3)), "a\\x00b");
}

TEST(Text, WritesNumbersForPeople) {
  EXPECT_EQ(with_commas(20'002'812), "20,002,812");
  EXPECT_EQ(human_size(1), "1 byte");
  EXPECT_EQ(human_size(1536), "1.5 KiB");
  EXPECT_EQ(human_size(384 * kMiB + 36), "384 MiB");
}

TEST(Errors, NameThePlaceAndKeepTheirKind) {
  const auto work = [] { within("file", [] { throw UsageError("cause", "way out", {"fact"}); }); };
  EXPECT_THROW(work(), UsageError);
  EXPECT_EQ(error_of(work), "error: file: cause\n  fact\nhelp: way out\n");
}

TEST(Parallel, DoesEachPieceOnce) {
  for (const unsigned threads : {0, 1, 7}) {
    std::vector<std::atomic<int>> calls(100);
    parallel_for(calls.size(), threads, [&](size_t index) { ++calls[index]; });
    for (const auto& count : calls) EXPECT_EQ(count, 1);
  }
}

TEST(Parallel, RethrowsTheFirstFailure) {
  const auto work = [](size_t index) {
    if (index >= 3) throw Error(std::to_string(index));
  };
  EXPECT_EQ(error_of([&] { parallel_for(50, 4, work); }), "error: 3\n");
}

TEST(Files, WritesThroughALinkAndLeavesNoTemporaryFile) {
  const test::Scratch scratch;
  scratch.must("echo old >real && ln -s real link");
  const FileContent old = read_file(scratch.path("real"));
  write_file(scratch.path("link"), ByteView("new"));
  EXPECT_EQ(scratch.must("test -L link && cat real && ls -A"), "newlink\nreal\n");
  EXPECT_EQ(old.bytes().text(), "old\n");
}

TEST(Files, SayWhyTheyCannotBeUsed) {
  const test::Scratch scratch;
  scratch.must("truncate -s 5G huge");
  EXPECT_THAT(error_of([&] { read_file(scratch.path("huge")); }), HasSubstr("limit of 4 GiB"));
  EXPECT_THAT(error_of([&] { read_file(scratch.path()); }), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of([&] { write_file(scratch.path("no/file"), ByteView("x")); }),
              HasSubstr("no/file: cannot write: No such file"));
}

}  // namespace
}  // namespace piggy
