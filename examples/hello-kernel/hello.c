// A kernel that says where it finds itself, on the serial port of QEMU's virt board.
#include <stdint.h>

static void print(const char* text) {
  volatile uint32_t* const uart_data = (volatile uint32_t*)0x09000000;
  while (*text != '\0') *uart_data = *text++;
}

static void print_address(const void* address) {
  print("0x");
  for (int shift = 28; shift >= 0; shift -= 4) {
    const char digit[] = {"0123456789abcdef"[(uintptr_t)address >> shift & 15], '\0'};
    print(digit);
  }
}

void start_kernel(const void* text, const uint32_t* device_tree) {
  print("The kernel runs at ");
  print_address(text);
  if (*device_tree != __builtin_bswap32(0xd00dfeed)) {
    print(", but has no device tree.\r\n");
    return;
  }
  print(", with its device tree at ");
  print_address(device_tree);
  print(".\r\nHello from the unpacked kernel!\r\n");
}
