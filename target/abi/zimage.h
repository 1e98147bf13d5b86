// How a zImage describes itself: the second tag of its table. The tool writes it, the stub obeys
// it, and later releases read it. Fields are little-endian, and are only ever added at the end.
#pragma once

// For the entry code, which runs before there is a stack.
#define PIGGY_TABLE_OFFSET 0x40
#define PIGGY_DESCRIPTOR_OFFSET 0x58
#define PIGGY_DESCRIPTOR_SIZE 0x70
#define PIGGY_DESCRIPTOR_KERNEL_ADDRESS 0x24
#define PIGGY_DESCRIPTOR_FILE_SIZE 0x2c
#ifdef __aarch64__
#define PIGGY_FIRST_STACK_SIZE 0x1000
#else
#define PIGGY_FIRST_STACK_SIZE 0xa00
#endif

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

#include "abi/cpu.h"
#include "abi/payload.h"

namespace piggy::abi {

constexpr uint32_t kDescriptorTag = 0x59474950;  // "PIGY"
constexpr uint32_t kDescriptorVersion = 1;

enum class Uart : uint8_t { none = 0, pl011 = 1, ns8250 = 2, imx = 3, described = 4 };

// All that the stub needs to know of a serial port. The offsets count from the port's address.
struct UartRegisters {
  int32_t status_offset;
  uint8_t data_offset;
  uint8_t width;           // of both, in bytes
  uint8_t bit;             // of the status: when it is set, the port has room for a letter
  uint8_t bit_means_busy;  // or has none
};

enum StubOption : uint32_t {
  kCheckPayload = 1 << 0,
  kAppendedDtb = 1 << 1,        // look for a device tree at the end of the file
  kExtendCommandLine = 1 << 2,  // add the ATAGs' command line to the tree's, rather than replace it
  kIgnoreAtags = 1 << 3,        // leave an appended tree as it is
  kHookFailures = 1 << 4,       // the hook knows HookEvent::failure
};

// A part of the file. Its checksum covers it up to the next multiple of kChecksumBlock.
struct Part {
  uint32_t offset;
  uint32_t size;
  uint32_t checksum;
};

struct Descriptor {
  uint32_t words;  // of this tag, as for every tag of the table
  uint32_t tag;
  uint32_t version;
  Codec codec;
  Filter filter;  // also when an xz stream names it itself
  Cpu cpu;
  Filter code;  // the kernel's instruction set
  uint32_t options;
  uint32_t image_size;
  uint32_t bss_size;      // the true one; the KLSZ tag also counts what the stub needs
  uint32_t claimed_size;  // past the Image: the larger of the bss and the stub's needs
  uint32_t text_offset;
  uint32_t kernel_address;  // 0: found from the load address
  uint32_t stub_size;       // header, code, first stack and hook
  uint32_t file_size;       // without an appended device tree
  uint32_t decoder_workspace;
  Part payload;  // the stream, without the size word that follows it
  Part initrd;
  uint32_t hook_offset;  // 0: none. It runs to the end of the stub.
  Uart uart;
  uint8_t uart_shift;
  uint16_t unused;
  uint32_t uart_address_low;
  uint32_t uart_address_high;
  // The first tags ended here. What a tag lacks reads as 0.
  uint32_t payload_lead;  // the payload may lie this far into the Image, or further; 0: not in it
  UartRegisters uart_registers;
  uint32_t timer_address;    // of a running 32-bit counter; 0: the core's own
  uint32_t timer_frequency;  // of that counter, or else the core's clock; 0: unknown
};

constexpr size_t kShortestDescriptor = offsetof(Descriptor, payload_lead);

static_assert(sizeof(Descriptor) == PIGGY_DESCRIPTOR_SIZE);
static_assert(offsetof(Descriptor, kernel_address) == PIGGY_DESCRIPTOR_KERNEL_ADDRESS);
static_assert(offsetof(Descriptor, file_size) == PIGGY_DESCRIPTOR_FILE_SIZE);

// A hook is called as `void hook(HookEvent event, void* scratch, uint32_t cause)`. The scratch
// memory starts as zeros and keeps its content between calls. The cause is 0 but for a failure.
enum class HookEvent : uint32_t { start = 0, heartbeat = 1, failure = 2 };
constexpr size_t kHookScratchSize = 64;

}  // namespace piggy::abi
#endif
