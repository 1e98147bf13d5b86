#include "decode/machines.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <ostream>
#include <stdexcept>

#include "compress/compress.h"
#include "decode/device/batch.h"
#include "support/scratch.h"

namespace piggy::decode {

std::ostream& operator<<(std::ostream& out, Status status) {
  constexpr const char* kNames[] = {"ok", "truncated", "corrupt", "unsupported", "output_full"};
  const auto number = static_cast<size_t>(status);
  return number < std::size(kNames) ? out << kNames[number] : out << "status " << number;
}

}  // namespace piggy::decode

namespace piggy::test {
namespace {

struct Machine {
  const char* name;
  const char* cpu;
  const char* command;  // the runner's path completes it
};

constexpr Machine kMachines[] = {
    {"armv5", "armv5", "qemu-arm -cpu arm926 "},
    {"armv5 with alignment faults", "armv5",
     "qemu-system-arm -M none -cpu arm926 -m 1280 -nodefaults -display none -semihosting "
     "-device loader,cpu-num=0,file="},
    {"armv6", "armv6", "qemu-arm -cpu arm1176 "},
    {"armv7", "armv7", "qemu-arm -cpu cortex-a9 "},
    {"arm64", "arm64", "qemu-aarch64 -cpu cortex-a53 "},
};

const char* describe(batch::Offence offence) {
  switch (offence) {
    case batch::Offence::wrote_outside: return "wrote outside its buffers";
    case batch::Offence::changed_input: return "changed its input";
    case batch::Offence::overstated_size: return "gave a size past the capacity";
    case batch::Offence::deep_stack: return "used more than 2 KiB of stack";
    case batch::Offence::lost_register: return "changed a callee-saved register";
    default: return "damaged the runner";
  }
}

[[noreturn]] void fail(std::string_view machine, const Trial& trial, std::string_view what) {
  throw std::runtime_error(fmt::format(
      "{}: {} ({} bytes in, capacity {}, at the {} with gaps {} and {}): the decoder {}", machine,
      trial.name, trial.stream.size(), trial.capacity, trial.at_end ? "end" : "start", trial.in_gap,
      trial.out_gap, what));
}

// Each buffer is an allocation of its own that ends where it does, so ASan guards it.
Decoded run_on_host(const Decoder& decoder, const Trial& trial) {
  constexpr uint8_t kDirt = 0xa5;
  constexpr std::align_val_t kAlignment{decode::kWorkspaceAlignment};
  const auto release = [&](void* memory) { operator delete(memory, kAlignment); };
  const std::unique_ptr<void, decltype(release)> workspace(operator new(decoder.workspace_size,
                                                                        kAlignment),
                                                           release);
  std::memset(workspace.get(), kDirt, decoder.workspace_size);
  const auto in = std::make_unique<uint8_t[]>(trial.in_gap + trial.stream.size());
  const auto out = std::make_unique<uint8_t[]>(trial.out_gap + trial.capacity);
  std::ranges::copy(trial.stream, in.get() + trial.in_gap);
  std::memset(out.get(), kDirt, trial.out_gap + trial.capacity);

  Decoded decoded;
  decode::Job job = {in.get() + trial.in_gap, trial.stream.size(), out.get() + trial.out_gap,
                     trial.capacity, workspace.get()};
  if (trial.heartbeat) {
    job.heartbeat = [](void* beats) { ++*static_cast<size_t*>(beats); };
    job.heartbeat_argument = &decoded.beats;
  }
  const decode::Result result = decoder.portable(job);
  decoded.status = result.status;
  if (std::any_of(out.get(), job.out, [](uint8_t byte) { return byte != kDirt; })) {
    fail("host", trial, describe(batch::Offence::wrote_outside));
  }
  if (result.status == decode::Status::ok) {
    if (result.out_size > trial.capacity) {
      fail("host", trial, describe(batch::Offence::overstated_size));
    }
    decoded.output.assign(job.out, job.out + result.out_size);
  }
  return decoded;
}

Bytes batch_of(const std::vector<Trial>& trials) {
  Bytes file;
  for (const Trial& trial : trials) {
    if (std::max(trial.stream.size(), trial.capacity) > batch::kMaxBufferSize - 4096) {
      throw std::runtime_error(trial.name + " is too large for the runner");
    }
    const auto word = [](size_t value) { return static_cast<uint32_t>(value); };
    const batch::Request request = {
        word(trial.stream.size()), word(trial.capacity), trial.at_end,    word(trial.in_gap),
        word(trial.out_gap),       trial.heartbeat,      word(trial.lead)};
    append(file, bytes_of(request));
    append(file, trial.stream);
  }
  return file;
}

std::string describe_death(const Outcome& outcome) {
  if (outcome.status == 124) return "did not end";
  if (outcome.status == 99) return "took an exception, such as an alignment fault";
  return fmt::format("crashed (status {}): {}", outcome.status, outcome.err);
}

std::vector<Decoded> run_on(const Machine& machine, const Decoder& decoder,
                            const std::vector<Trial>& trials, const Scratch& scratch) {
  const std::string_view runner =
      decoder.runner.empty() ? compress::name_of(decoder.codec) : decoder.runner;
  const Outcome outcome = scratch.run(fmt::format(
      R"(ulimit -c 0; : >results; ln -sf "$BUILD/device/{}/{}/runner" . && timeout 120 {}runner)",
      machine.cpu, runner, machine.command));
  const Bytes file = scratch.read("results");
  ByteView rest = file;
  std::vector<Decoded> results;
  for (const Trial& trial : trials) {
    if (rest.empty()) fail(machine.name, trial, describe_death(outcome));
    const auto reply = rest.read<batch::Reply>(0);
    if (reply.offence != batch::Offence::none) fail(machine.name, trial, describe(reply.offence));
    results.push_back({static_cast<decode::Status>(reply.status),
                       rest.slice(sizeof reply, reply.out_size).copy(), reply.beats});
    rest = rest.from(sizeof reply + reply.out_size);
  }
  return results;
}

}  // namespace

std::vector<MachineResults> run_everywhere(const Decoder& decoder,
                                           const std::vector<Trial>& trials) {
  std::vector<MachineResults> all = {{"host", {}}};
  for (const Trial& trial : trials) all[0].results.push_back(run_on_host(decoder, trial));
  const Scratch scratch;
  scratch.write("trials", batch_of(trials));
  for (const Machine& machine : kMachines) {
    all.push_back({machine.name, run_on(machine, decoder, trials, scratch), machine.cpu});
  }
  return all;
}

}  // namespace piggy::test
