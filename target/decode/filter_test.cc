// Both directions of each branch filter, against liblzma's.
#include "compress/filter.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <lzma.h>

#include <random>

#include "decode/checks.h"
#include "decode/device/none.h"
#include "decode/samples.h"
#include "decode/trailing_unfilter.h"

namespace piggy::decode {
namespace {

using abi::Filter;

// liblzma runs a branch filter only in front of a codec, so pack with both and unpack with one.
Bytes filtered_by_liblzma(const Bytes& data, Filter filter) {
  constexpr lzma_vli kIds[] = {0, LZMA_FILTER_ARM, LZMA_FILTER_ARMTHUMB, LZMA_FILTER_ARM64};
  lzma_options_lzma options;
  lzma_lzma_preset(&options, 0);
  options.dict_size = LZMA_DICT_SIZE_MIN;
  const lzma_filter chain[] = {{kIds[static_cast<int>(filter)], nullptr},
                               {LZMA_FILTER_LZMA2, &options},
                               {LZMA_VLI_UNKNOWN, nullptr}};
  Bytes packed(lzma_stream_buffer_bound(data.size()));
  size_t packed_size = 0;
  EXPECT_EQ(lzma_raw_buffer_encode(chain, nullptr, data.data(), data.size(), packed.data(),
                                   &packed_size, packed.size()),
            LZMA_OK);
  Bytes filtered(data.size() + 1);
  size_t read = 0;
  size_t written = 0;
  EXPECT_EQ(lzma_raw_buffer_decode(chain + 1, nullptr, packed.data(), &read, packed_size,
                                   filtered.data(), &written, filtered.size()),
            LZMA_OK);
  filtered.resize(written);
  return filtered;
}

// Bytes that often make a call of each kind, or nearly one, with targets that carry and borrow.
Bytes call_like(size_t size, uint32_t seed) {
  constexpr uint8_t kBytes[] = {0xeb, 0xeb, 0xea, 0xf0, 0xf7, 0xf8, 0xff, 0xff, 0xef,
                                0x94, 0x97, 0x90, 0xb0, 0x00, 0x00, 0x0f, 0x10};
  std::mt19937 random(seed);
  Bytes data(size);
  for (uint8_t& byte : data) byte = random() % 4 == 0 ? random() : kBytes[random() % sizeof kBytes];
  return data;
}

std::vector<test::Sample> samples() {
  std::vector<test::Sample> all = {{"code", test::kernel_code(200'000, 1)},
                                   {"noise", test::incompressible(100'001, 1)},
                                   {"calls", call_like(100'002, 1)}};
  for (size_t size = 0; size <= 136; ++size) {
    all.push_back({fmt::format("{} bytes", size), call_like(size, size)});
  }
  // A Thumb call at each place, the seams of the quick loop and the very end included.
  for (size_t size = 128; size <= 132; size += 2) {
    for (size_t at = 0; at + 4 <= size; at += 2) {
      Bytes data(size);
      overwrite(data, at, Bytes{0xff, 0xf7, 0xfe, 0xff});
      all.push_back({fmt::format("a call at {} of {}", at, size), data});
    }
  }
  return all;
}

class BranchFilter : public testing::TestWithParam<Filter> {};

TEST_P(BranchFilter, MatchesLiblzmaOnEveryMachine) {
  std::vector<test::Expectation> all;
  size_t changed = 0;
  for (const test::Sample& sample : samples()) {
    const Bytes filtered = filtered_by_liblzma(sample.data, GetParam());
    changed += filtered != sample.data;
    Bytes ours = sample.data;
    compress::apply_filter(ours, GetParam());
    EXPECT_TRUE(ours == filtered) << sample.name;
    compress::undo_filter(ours, GetParam());
    EXPECT_TRUE(ours == sample.data) << sample.name;

    Bytes stream = {static_cast<uint8_t>(GetParam())};
    append(stream, filtered);
    all.push_back(test::decodes_to(sample.name, stream, sample.data));
  }
  EXPECT_GT(changed, 50);
  test::expect_all({abi::Codec::none, none::kWorkspaceSize, none::decode}, all);
}

TEST_P(BranchFilter, IsUndoneCloseBehindAWindowAndNeverInIt) {
  constexpr size_t kWindow = 1000;
  const Bytes plain = call_like(5000, 3);
  const Bytes filtered = filtered_by_liblzma(plain, GetParam());
  Bytes data = filtered;
  TrailingUnfilter unfilter(kWindow, [&](size_t size, size_t start) {
    none::undo_from(start, GetParam(), data.data(), size);
  });
  for (size_t written = 0; written <= data.size(); ++written) {
    unfilter.pass(written);
    const size_t oldest = written - std::min(written, kWindow);
    const size_t undone = oldest - std::min(oldest, kFilterGroup + 2);
    ASSERT_TRUE(ByteView(data).from(oldest) == ByteView(filtered).from(oldest)) << written;
    ASSERT_TRUE(ByteView(data).slice(0, undone) == ByteView(plain).slice(0, undone)) << written;
  }
  unfilter.finish(data.size());
  EXPECT_TRUE(data == plain);
}

INSTANTIATE_TEST_SUITE_P(Each, BranchFilter,
                         testing::Values(Filter::arm, Filter::thumb, Filter::arm64),
                         [](const auto& info) {
                           return std::string(compress::name_of(info.param));
                         });

}  // namespace
}  // namespace piggy::decode
