#include "decode/checks.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <sstream>

#include "compress/compress.h"
#include "decode/samples.h"

namespace piggy::test {
namespace {

using abi::Codec;
using abi::Filter;
using decode::Status;

constexpr size_t kMiB = 1 << 20;

// Says what is wrong with the result of the trial with that index; nothing if it is right.
using Judge = std::function<std::string(size_t, const MachineResults&)>;

void judge_everywhere(const Decoder& decoder, const std::vector<Trial>& trials,
                      const Judge& judge) {
  constexpr int kMostFailuresShown = 4;
  for (const MachineResults& machine : run_everywhere(decoder, trials)) {
    int failures = 0;
    for (size_t i = 0; i < trials.size() && failures < kMostFailuresShown; ++i) {
      const std::string fault = judge(i, machine);
      if (fault.empty()) continue;
      ++failures;
      ADD_FAILURE() << machine.machine << ": " << trials[i].name << ": " << fault;
    }
  }
}

std::string fault_of(const Expectation& expected, const Decoded& decoded) {
  if (!expected.status) return "";
  std::ostringstream fault;
  if (decoded.status != *expected.status) {
    fault << "the status is " << decoded.status << ", not " << *expected.status;
  } else if (decoded.output != expected.output) {
    const auto difference = std::ranges::mismatch(decoded.output, expected.output).in1;
    fault << "the output has " << decoded.output.size() << " bytes for " << expected.output.size()
          << ", and differs at " << difference - decoded.output.begin();
  } else if (expected.trial.heartbeat && decoded.beats < decoded.output.size() / kMiB) {
    fault << decoded.beats << " heartbeats in " << decoded.output.size() << " bytes";
  }
  return fault.str();
}

void expect_as_placed(const Decoder& decoder, const std::vector<Expectation>& expectations) {
  std::vector<Trial> trials;
  trials.reserve(expectations.size());
  for (const Expectation& expectation : expectations) trials.push_back(expectation.trial);
  judge_everywhere(decoder, trials, [&](size_t index, const MachineResults& machine) {
    const Expectation& expected = expectations[index];
    const Decoded& decoded = machine.results[index];
    return machine.is_foreign(expected.content) ? fault_of({{}, Status::unsupported}, decoded)
                                                : fault_of(expected, decoded);
  });
}

Bytes pack(const Decoder& decoder, Filter filter, Filter content, const Bytes& data) {
  return compress::compress(data, {.codec = decoder.codec,
                                   .dialect = compress::Dialect::stub,
                                   .filter = filter,
                                   .content = content});
}

void add_variants(std::vector<Expectation>& all, const Expectation& exact, Codec codec,
                  std::mt19937& random) {
  const size_t size = exact.output.size();
  const bool is_small = size < 10'000;
  all.push_back(exact);

  Expectation spare = exact;
  spare.trial.name += ", with room to spare and no heartbeat";
  spare.trial.capacity += 1 + random() % 600;
  spare.trial.at_end = false;
  spare.trial.heartbeat = false;
  if (codec != Codec::lz4) append(spare.trial.stream, incompressible(1 + random() % 40, size));
  all.push_back(spare);

  for (size_t gap = 1; is_small && gap < 8; ++gap) {
    Expectation odd = exact;
    odd.trial.name += fmt::format(", {} off alignment", gap);
    odd.trial.at_end = false;
    odd.trial.in_gap = gap;
    odd.trial.out_gap = random() % 8;
    all.push_back(odd);
  }

  if (size == 0) return;
  std::vector<size_t> capacities = {size - 1, random() % std::min<size_t>(size, 20'000)};
  if (is_small) capacities.insert(capacities.end(), {0, size - 1 - random() % size / 8});
  for (const size_t capacity : capacities) {
    all.push_back(fails_with(fmt::format("{}, with room for {}", exact.trial.name, capacity),
                             exact.trial.stream, capacity, Status::output_full));
    all.back().content = exact.content;
  }
}

// Small enough to decode hundreds of times, large enough to reach the fast loops.
std::vector<Sample> samples_to_damage(Filter content) {
  if (content != Filter::none) return {{"a small kernel", small_kernel(content, 9000, 1)}};
  return {{"mixed bytes", mixed(700, 1)},
          {"code", kernel_code(5000, 2)},
          {"repetitive bytes", repetitive(9000, 3)},
          {"incompressible bytes", incompressible(150, 4)}};
}

void damage(Bytes& stream, std::mt19937& random) {
  // Headers and tables come first, and a fault there has the most ways to go wrong.
  const size_t reach = random() % 3 == 0 ? std::min<size_t>(stream.size(), 100) : stream.size();
  const size_t at = random() % reach;
  const size_t run = std::min<size_t>(1 + random() % 24, stream.size() - at);
  switch (random() % 6) {
    case 0: stream[at] = random(); break;
    case 1: std::fill_n(&stream[at], run, random() % 2 == 0 ? 0x00 : 0xff); break;
    case 2: overwrite(stream, at, incompressible(run, random())); break;
    case 3: stream.erase(stream.begin() + at); break;
    default: stream[at] ^= 1 << random() % 8;
  }
}

// In place, damage may bring the output over input that is still to be read. So does too short a
// lead, and at a known place. The sample is long enough for the loops that start after a window.
void add_overtaken_streams(std::vector<Expectation>& all, const Decoder& decoder, Filter filter,
                           Filter content, std::mt19937& random) {
  const Bytes data =
      content == Filter::none ? kernel_code(200'000, 5) : small_kernel(content, 200'000, 5);
  const Bytes stream = pack(decoder, filter, content, data);
  if (stream.size() >= data.size()) return;
  for (int i = 0; i < 40; ++i) {
    Trial trial = {fmt::format("overtaken stream {}", i), stream, data.size()};
    trial.lead = 1 + random() % (data.size() - stream.size());
    all.push_back({std::move(trial), std::nullopt});
  }
}

}  // namespace

Expectation decodes_to(std::string name, Bytes stream, Bytes output) {
  return {{std::move(name), std::move(stream), output.size()}, Status::ok, std::move(output)};
}

Expectation fails_with(std::string name, Bytes stream, size_t capacity, Status status) {
  return {{std::move(name), std::move(stream), capacity}, status};
}

void expect_all(const Decoder& decoder, const std::vector<Expectation>& expectations) {
  std::vector<Expectation> both_ends;
  for (Expectation expectation : expectations) {
    for (const bool at_end : {true, false}) {
      expectation.trial.at_end = at_end;
      both_ends.push_back(expectation);
    }
  }
  expect_as_placed(decoder, both_ends);
}

void expect_agrees_with_library(const Decoder& decoder, Filter filter, Filter content) {
  std::mt19937 random(1);
  std::vector<Expectation> all;
  const auto round_trip = [&](const std::string& name, const Bytes& data) {
    Expectation expectation = decodes_to(name, pack(decoder, filter, content, data), data);
    expectation.content = content;
    return expectation;
  };
  for (const Sample& sample :
       content == Filter::none ? standard_samples() : small_kernels(content)) {
    add_variants(all, round_trip(sample.name, sample.data), decoder.codec, random);
  }
  if (content == Filter::none) all.push_back(round_trip("3 MiB of zeros", Bytes(3 * kMiB + 5)));
  // Every other format stores such data, on a path that needs a heartbeat of its own.
  if (content == Filter::none && decoder.codec != Codec::lzma) {
    all.push_back(round_trip("2 MiB of noise", incompressible(2 * kMiB + 3, 1)));
  }
  expect_as_placed(decoder, all);
}

void expect_rejects_truncation(const Decoder& decoder, Filter filter, Filter content) {
  constexpr size_t kEdge = 80;  // near either end, every length is tried
  const std::vector<Sample> samples = samples_to_damage(content);
  std::vector<Trial> trials;
  std::vector<const Bytes*> originals;
  for (const Sample& sample : samples) {
    const Bytes stream = pack(decoder, filter, content, sample.data);
    for (size_t size = 0; size < stream.size(); ++size) {
      if (size > kEdge && size + kEdge < stream.size() && size % 29 != 0) continue;
      trials.push_back({fmt::format("{}, cut to {} of {}", sample.name, size, stream.size()),
                        Bytes(stream.begin(), stream.begin() + size), sample.data.size()});
      originals.push_back(&sample.data);
    }
  }
  judge_everywhere(decoder, trials, [&](size_t index, const MachineResults& machine) {
    const Decoded& decoded = machine.results[index];
    const bool lost_whole_chunk = decoder.codec == Codec::lz4 && decoded.output.empty();
    const bool is_right =
        decoded.status != Status::ok || decoded.output == *originals[index] || lost_whole_chunk;
    return is_right ? "" : "the status is ok, and the output is wrong";
  });
}

void expect_survives_corruption(const Decoder& decoder, Filter filter, Filter content) {
  constexpr int kTrialsPerSample = 250;
  std::mt19937 random(2);
  std::vector<Expectation> all;
  for (const Sample& sample : samples_to_damage(content)) {
    const Bytes stream = pack(decoder, filter, content, sample.data);
    for (int i = 0; i < kTrialsPerSample; ++i) {
      Trial trial = {fmt::format("{}, damage {}", sample.name, i), stream, sample.data.size()};
      for (int faults = 1 + i % 3; faults != 0; --faults) damage(trial.stream, random);
      trial.at_end = i % 2 == 0;
      if (i % 5 == 0) trial.capacity += random() % 3000;
      all.push_back({std::move(trial), std::nullopt});
    }
  }
  add_overtaken_streams(all, decoder, filter, content, random);
  expect_as_placed(decoder, all);
}

}  // namespace piggy::test
