/* From reset to main, for any core. Output and exit go through semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char __stack[], data_start[], data_end[], data_load[], __bss_start__[], __bss_end__[];
extern char tls_image[], tls_image_size[];
void initialise_monitor_handles(void);
void __libc_init_array(void);
void __libc_fini_array(void);
int main(void);

/* The thread pointer addresses a control block, padded to the variables' alignment. */
__attribute__((aligned(16), used)) char thread_block[128];
enum { CONTROL_BLOCK = 16 };

/* It may change no register but r0. */
__attribute__((naked)) void __aeabi_read_tp(void) {
  __asm__("ldr r0, =thread_block\n bx lr\n .ltorg");
}

/* libstdc++ refers to it, and this newlib has none. */
int getentropy(void* buffer, size_t size) {
  (void)buffer;
  (void)size;
  return -1;
}

__attribute__((used)) void run(void) {
  memcpy(data_start, data_load, data_end - data_start);
  memset(__bss_start__, 0, __bss_end__ - __bss_start__);
  memcpy(thread_block + CONTROL_BLOCK, tls_image, (size_t)tls_image_size);
  initialise_monitor_handles();
  atexit(__libc_fini_array);
  __libc_init_array();
  exit(main());
}

#if __ARM_ARCH_PROFILE == 'M'
void reset(void) {
#ifdef __ARM_FP
  *(volatile uint32_t*)0xe000ed88 = 0xf << 20; /* CPACR: allow floating point */
  __asm__ volatile("dsb\n isb");
#endif
  run();
}

static void fault(void) { _Exit(99); }

__attribute__((section(".vectors"), used)) static const struct {
  char* stack;
  void (*handlers[3])(void);
} vectors = {__stack, {reset, fault, fault}};
#else
__attribute__((naked, target("arm"))) void reset(void) {
  __asm__("ldr sp, =__stack\n b run\n .ltorg");
}
#endif
