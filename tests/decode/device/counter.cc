// Runs one decoder on one stream on QEMU's virt board, for tools/count-decoder.
//
// Under -icount shift=0 an instruction takes one nanosecond, so the cycle counter counts
// instructions, and a timer interrupt lands on an exact instruction, whatever the host is doing.
// The file "job" holds a Request and the stream. The file "result" gets a Reply, the output, and
// the number of samples for each word of the code.
#include "program.h"

extern "C" {
void start_counting();
uint32_t read_count();  // it wraps
// Interrupts the program every thousand instructions or so, and counts where it was.
void start_sampling(uint32_t* samples);
void stop_sampling();
}

namespace piggy::test {
namespace {

struct Request {
  uint32_t in_size;
  uint32_t capacity;
  uint32_t profile;
};

struct Reply {
  uint32_t instructions;
  uint32_t status;
  uint32_t out_size;
};

uint32_t samples[32 << 10];

void route_timer_interrupt() {
  constexpr uintptr_t kDistributor = 0x08000000;
  constexpr uintptr_t kCpuInterface = 0x08010000;
  constexpr unsigned kVirtualTimer = 27;
  const auto set = [](uintptr_t address, uint32_t value) {
    *reinterpret_cast<volatile uint32_t*>(address) = value;
  };
  set(kDistributor, 1);
  set(kDistributor + 0x100, 1U << kVirtualTimer);
  set(kCpuInterface + 4, 0xff);  // no priority is masked
  set(kCpuInterface, 1);
}

void count() {
  const File job_file("job", File::for_reading);
  Request request;
  job_file.read(&request, sizeof request);
  job_file.read(input_arena(), request.in_size);
  const decode::Job job = {input_arena(), request.in_size, output_arena(), request.capacity,
                           workspace_arena()};
  if (request.profile != 0) {
    route_timer_interrupt();
    start_sampling(samples);
  }
  start_counting();
  const uint32_t before = read_count();
  const uint32_t start = read_count();
  const decode::Result result = codec::decode(job);
  const uint32_t end = read_count();
  stop_sampling();

  const size_t out_size = result.status == decode::Status::ok ? result.out_size : 0;
  const Reply reply = {end - start - (start - before), static_cast<uint32_t>(result.status),
                       static_cast<uint32_t>(out_size)};
  const File result_file("result", File::for_writing);
  result_file.write(&reply, sizeof reply);
  result_file.write(job.out, out_size);
  result_file.write(samples, sizeof samples);
}

}  // namespace
}  // namespace piggy::test

int program_main() {
  piggy::test::count();
  return 0;
}
