// Runs one decoder on a batch of trials, and watches that it keeps to its contract.
#include "batch.h"
#include "program.h"

extern "C" {
// Calls `function(argument)` on the stack that ends at `stack`. False if a callee-saved register
// has changed.
bool call_on_stack(void* argument, void (*function)(void*), uint8_t* stack);
// Adds one to the word at `beats`, and overwrites every register that a function may.
[[gnu::visibility("hidden")]] void count_beat(void* beats);
}

namespace piggy::test {
namespace {

using batch::Offence;

constexpr uint8_t kDirt = 0xa5;
constexpr size_t kMargin = 512;
constexpr size_t kStackSize = 16 << 10;
constexpr size_t kStackLimit = 2048 + 32;  // with the frame of `run_decoder`

alignas(16) uint8_t stack[kStackSize];

bool is_dirt(const uint8_t* from, const uint8_t* to) {
  while (from < to && *from == kDirt) ++from;
  return from >= to;
}

// A dirty buffer at one end of its arena, with margins that show a stray write.
class Buffer {
 public:
  Buffer(uint8_t* arena, size_t size, bool at_end, size_t gap)
      : data_(arena + (at_end ? batch::kMaxBufferSize - size - gap : gap)),
        end_(data_ + size),
        low_(data_ - (at_end ? kMargin : gap)),
        high_(end_ + (at_end ? gap : kMargin)) {
    __builtin_memset(low_, kDirt, high_ - low_);
  }

  uint8_t* data() const { return data_; }
  bool margins_are_whole() const { return is_dirt(low_, data_) && is_dirt(end_, high_); }
  uint32_t hash() const {
    uint32_t sum = 0;
    for (const uint8_t* at = data_; at != end_; ++at) sum = sum * 33 + *at;
    return sum;
  }

 private:
  uint8_t* data_;
  uint8_t* end_;
  uint8_t* low_;
  uint8_t* high_;
};

struct Call {
  decode::Job job;
  decode::Result result;
};

void run_decoder(void* argument) {
  Call& call = *static_cast<Call*>(argument);
  call.result = codec::decode(call.job);
}

void run_trial(const batch::Request& request, const File& trials, const File& results) {
  const bool at_end = request.at_end != 0;
  const size_t workspace_gap = at_end ? -codec::kWorkspaceSize % decode::kWorkspaceAlignment : 0;
  const Buffer in(input_arena(), request.in_size, at_end, request.in_gap);
  const Buffer out(output_arena(), request.capacity, at_end, request.out_gap);
  const Buffer workspace(workspace_arena(), codec::kWorkspaceSize, at_end, workspace_gap);
  trials.read(in.data(), request.in_size);
  const uint32_t in_hash = in.hash();
  const uint8_t* stream = in.data();
  if (request.lead != 0 && request.lead + request.in_size <= request.capacity) {
    stream = out.data() + request.lead;
    __builtin_memcpy(out.data() + request.lead, in.data(), request.in_size);
  }
  __builtin_memset(stack, kDirt, kStackSize);

  batch::Reply reply = {};
  Call call = {{stream, request.in_size, out.data(), request.capacity, workspace.data(),
                request.heartbeat != 0 ? count_beat : nullptr, &reply.beats}};
  const bool kept_registers = call_on_stack(&call, run_decoder, stack + kStackSize);

  reply.status = static_cast<uint32_t>(call.result.status);
  reply.out_size = call.result.status == decode::Status::ok ? call.result.out_size : 0;
  if (!in.margins_are_whole() || !out.margins_are_whole() || !workspace.margins_are_whole()) {
    reply.offence = Offence::wrote_outside;
  } else if (in.hash() != in_hash) {
    reply.offence = Offence::changed_input;
  } else if (reply.out_size > request.capacity) {
    reply.offence = Offence::overstated_size;
  } else if (!is_dirt(stack, stack + kStackSize - kStackLimit)) {
    reply.offence = Offence::deep_stack;
  } else if (!kept_registers) {
    reply.offence = Offence::lost_register;
  }
  results.write(&reply, sizeof reply);
  if (reply.offence == Offence::none) results.write(out.data(), reply.out_size);
}

}  // namespace
}  // namespace piggy::test

int program_main() {
  using piggy::test::File;
  const File trials("trials", File::for_reading);
  const File results("results", File::for_writing);
  piggy::test::batch::Request request;
  while (trials.read(&request, sizeof request)) piggy::test::run_trial(request, trials, results);
  return 0;
}
