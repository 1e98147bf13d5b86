#include "board.h"

extern char __stack_top[], __bss_start[], __bss_end[];
int main(void);

static void semihost(unsigned operation, const void* argument) {
  register unsigned r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char* text) { semihost(0x04, text); }

void print_number(unsigned number) {
  char digits[11];
  char* first = digits + sizeof digits - 1;
  *first = 0;
  do *--first = (char)('0' + number % 10);
  while ((number /= 10) != 0);
  print(first);
}

void stop(int status) {
  const unsigned block[] = {0x20026, (unsigned)status};
  for (;;) semihost(0x20, block);
}

void reset(void) {
  for (volatile char* byte = __bss_start; byte != __bss_end; ++byte) *byte = 0;
  stop(main());
}

void unexpected(void) {
  print("unexpected exception\n");
  stop(1);
}
void pend_sv(void) __attribute__((weak, alias("unexpected")));
void sys_tick(void) __attribute__((weak, alias("unexpected")));

__attribute__((section(".vectors"), used)) static const void* const vectors[16] = {
    __stack_top, reset, unexpected, unexpected, [14] = pend_sv, sys_tick};
