// What the runner and the counter stand on: the arenas of program.ld, the routines of start_*.S,
// and files through semihosting, which both of QEMU's emulators offer.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include CODEC_HEADER

extern "C" {
intptr_t semihost(uintptr_t operation, const uintptr_t* arguments);
int program_main();
}

namespace piggy::test {

namespace codec = decode::CODEC;

inline uint8_t* input_arena() { return reinterpret_cast<uint8_t*>(0x41000000); }
inline uint8_t* output_arena() { return reinterpret_cast<uint8_t*>(0x46000000); }
inline uint8_t* workspace_arena() { return reinterpret_cast<uint8_t*>(0x4b000000); }

class File {
 public:
  enum Mode { for_reading = 1, for_writing = 5 };

  template <size_t Size>
  File(const char (&name)[Size], Mode mode)
      : handle_(call(kOpen, reinterpret_cast<uintptr_t>(name), mode, Size - 1)) {}

  // False if the file ends first.
  bool read(void* to, size_t size) const { return transfer(kRead, to, size); }
  void write(const void* from, size_t size) const { transfer(kWrite, from, size); }

 private:
  enum Operation { kOpen = 1, kWrite = 5, kRead = 6 };

  static intptr_t call(Operation operation, uintptr_t first, uintptr_t second, uintptr_t third) {
    const uintptr_t arguments[] = {first, second, third};
    return semihost(operation, arguments);
  }
  bool transfer(Operation operation, const void* buffer, size_t size) const {
    return size == 0 || call(operation, handle_, reinterpret_cast<uintptr_t>(buffer), size) == 0;
  }

  intptr_t handle_;
};

}  // namespace piggy::test
