/* The program for start_up.S, and the shapes of start-up code that are written in C. */
#include <stdint.h>
#include <string.h>

extern uint32_t data_image[], data_start[], data_end[], paged_image[], paged_start[], paged_end[];
extern uint32_t bss_start[], bss_end[];
extern const struct copy {
  const uint32_t* from;
  uint32_t* to;
  uint32_t words;
} copies[], copies_end[];

volatile int table[900] = {[3] = 5, [899] = 7};

__attribute__((section(".paged"), noinline)) int in_ram(int x) {
  __asm__ volatile(".rept 300\nnop\n.endr");
  return x + table[899];
}

/* RAM that is switched on holds anything, so what was unpacked too early is lost. */
static void scramble(volatile uint32_t* at, const uint32_t* end) {
  while (at < end) *at++ = 0xdededede;
}
__attribute__((noinline)) void power_up(void) { scramble(data_start, paged_end); }
__attribute__((noinline)) void power_up_paged(void) {
  scramble(paged_start, paged_end);
  ++table[4]; /* and this is lost if .data is unpacked again */
}

#ifdef RUN_IN_OVERLAY
__attribute__((section(".ov.a")))
#endif
__attribute__((noinline)) void
run(void) {
  const int block[] = {0x20026, in_ram(table[3]) + table[4] + table[500]};
  register int r0 __asm__("r0") = 0x20;
  register const void* r1 __asm__("r1") = block;
  __asm__ volatile("bkpt 0xab" : : "r"(r0), "r"(r1) : "memory");
}

#ifdef IN_C
void reset(void) {
  power_up();
#ifdef TABLE
  for (const struct copy* each = copies; each < copies_end; ++each) {
    for (uint32_t i = 0; i < each->words; ++i) each->to[i] = each->from[i];
  }
#else
  for (uint32_t *from = data_image, *to = data_start; to < data_end;) *to++ = *from++;
  memcpy(paged_start, paged_image, (char*)paged_end - (char*)paged_start);
#endif
  for (uint32_t* to = bss_start; to < bss_end;) *to++ = 0;
  run();
}
#endif
