/* Start-up code for any Cortex core, with semihosting. Link with --specs=nosys.specs. */
#include <stdint.h>
#include <stdlib.h>

extern char stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];
/* A script may have one more section for the start-up code to copy. */
extern char paged_image[] __attribute__((weak)), paged_start[] __attribute__((weak)),
    paged_end[] __attribute__((weak));
void __libc_init_array(void), piggy_unpack_data(void);
int main(void);

static void semihost(unsigned operation, const void* argument) {
  register unsigned r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
#if __ARM_ARCH_PROFILE == 'M'
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
#elif defined(__thumb__)
  __asm__ volatile("svc 0xab" : "+r"(r0) : "r"(r1) : "memory", "lr");
#else
  __asm__ volatile("svc 0x123456" : "+r"(r0) : "r"(r1) : "memory", "lr");
#endif
}

int _write(int file, const char* text, int size) {
  (void)file;
  for (int i = 0; i < size; ++i) semihost(3, text + i);
  return size;
}

void _exit(int status) {
  const int block[] = {0x20026, status};
  for (;;) semihost(0x20, block);
}

void _init(void) {}
void _fini(void) {}
void* __dso_handle;

void start(void) {
#ifdef UNPACK_DATA
  piggy_unpack_data();
#else
  const char* from = data_image;
  for (volatile char* to = data_start; to != data_end;) *to++ = *from++;
  from = paged_image;
  for (volatile char* to = paged_start; to != paged_end;) *to++ = *from++;
#endif
  for (volatile char* to = bss_start; to != bss_end;) *to++ = 0;
  __libc_init_array();
  exit(main());
}

void trapped(void) {
  _write(1, "trap\n", 5);
  _exit(3);
}

#if __ARM_ARCH_PROFILE == 'M'

void reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  *(volatile uint32_t*)0xe000ed88 = 0xf << 20;
#endif
  start();
}
void interrupt(void) __attribute__((weak, alias("trapped")));
__attribute__((section(".vectors"), used)) static const void* const vectors[16] = {
    stack_top, reset, trapped, trapped, [14] = interrupt, interrupt};

#else

void interrupt(void) __attribute__((weak, alias("trapped")));
__asm__(
    ".pushsection .vectors, \"ax\"\n"
    ".arm\n"
    "b reset\n"
    ".rept 5\nb 1f\n.endr\n"
    "ldr pc, =interrupt\n"
    "1: ldr sp, =stack_top\n"
    "b trapped\n"
    ".global reset\n"
    ".type reset, %function\n"
    "reset: ldr sp, =stack_top\n"
#ifdef __ARM_FP
    "mov r0, #0xf00000\n"
    "mcr p15, 0, r0, c1, c0, 2\n"
    "isb\n"
    "mov r0, #0x40000000\n"
    "vmsr fpexc, r0\n"
#endif
    "b start\n"
    ".ltorg\n"
#ifdef __thumb__
    ".thumb\n"
#endif
    ".popsection");

#endif
