/* Overlay calls before the floating-point unit is on, while it is, and after. It needs no board.c.
 * The exit status is the step that went wrong. */
#include <piggy/overlay.h>

#define CHECK(step, condition) ((condition) ? (void)0 : leave(step))
#define APART __attribute__((noipa))

extern char stack_top[], bss_start[], bss_end[];
static volatile int is_on;

static void leave(int status) {
  volatile int block[2]; /* no NEON to fill it */
  block[0] = 0x20026;
  block[1] = status;
  register unsigned r0 __asm__("r0") = 0x20;
  register volatile void* r1 __asm__("r1") = block;
#if __ARM_ARCH_PROFILE == 'M'
  __asm__ volatile("bkpt 0xab" : : "r"(r0), "r"(r1) : "memory");
#elif defined(__thumb__)
  __asm__ volatile("svc 0xab" : : "r"(r0), "r"(r1) : "memory");
#else
  __asm__ volatile("svc 0x123456" : : "r"(r0), "r"(r1) : "memory");
#endif
}

void trapped(void) { leave(99); }
void piggy_overlay_fault(int error, const struct piggy_overlay* overlay) {
  (void)overlay;
  leave(90 + error);
}

APART static void spoil_registers(void) {
  static const uint64_t junk[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  __asm__ volatile("vldm %0, {d0-d7}\nvmsr fpscr, %1"
                   :
                   : "r"(junk), "r"(1 << 22)
                   : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7");
}
void (*volatile spoiler)(void) = spoil_registers;

APART static void may_spoil(void) {
#ifdef SPOILS
  if (is_on) SPOILS();
#endif
}

#ifdef HOOKS
#ifndef SYNC
#define SYNC piggy_overlay_sync
#endif
uint32_t piggy_overlay_lock(void) { return 0; }
void piggy_overlay_unlock(uint32_t key) { (void)key; }
void SYNC(void* start, size_t size) {
  (void)start, (void)size;
  may_spoil();
}
#endif

#define IN(name) __attribute__((section(".ov." #name), noipa))
IN(a) int in_a(int x) { return x + 1; }
IN(b) int in_b(int x) { return in_a(x) * 2; }

/* Its bits count, so that a core with vectors but no floats can run it. */
union bits {
  float number;
  uint32_t word;
};
IN(a) float second(float a, float b) { return (void)a, b; }
IN(b) float swapped(float a, float b) {
  const float result = second(b, a);
  __asm__ volatile("");
  return result;
}

APART static void allow(uint32_t cpacr, uint32_t fpexc) {
#if __ARM_ARCH_PROFILE == 'M'
  *(volatile uint32_t*)0xe000ed88 = cpacr << 20;
  __asm__ volatile("dsb\nisb");
#else
  __asm__ volatile("mcr p15, 0, %0, c1, c0, 2\nisb" : : "r"(cpacr << 20));
  if (cpacr != 0) __asm__ volatile("vmsr fpexc, %0" : : "r"(fpexc << 30));
#endif
  is_on = cpacr != 0 && fpexc != 0;
}

APART static void pass_floats(void) {
  const union bits a = {.word = 0x40490fdb}, b = {.word = 0x402df854};
  const union bits result = {.number = swapped(a.number, b.number)};
  CHECK(3, result.word == a.word);
  uint32_t status;
  __asm__ volatile("vmrs %0, fpscr" : "=r"(status));
  CHECK(4, (status & 3 << 22) == 0);
}

void start(void) {
  for (volatile char* to = bss_start; to != bss_end;) *to++ = 0;
  spoiler = spoil_registers;
#ifdef UNPRIVILEGED
  if (UNPRIVILEGED) allow(0xf, 1);
#if __ARM_ARCH_PROFILE == 'M'
  __asm__ volatile("msr control, %0\nisb" : : "r"(1));
#else
  __asm__ volatile("mov r0, sp\ncps 0x10\nmov sp, r0" : : : "r0", "lr");
#endif
  CHECK(1, in_b(2) == 6);
  if (UNPRIVILEGED) pass_floats();
#else
  CHECK(1, in_b(2) == 6);
  allow(0xf, 0);
  CHECK(2, in_b(3) == 8);
#if __ARM_ARCH_PROFILE == 'M'
  uint32_t control;
  __asm__ volatile("mrs %0, control" : "=r"(control));
  CHECK(5, (control & 4) == 0);
  allow(0xf, 1);
  pass_floats();
  /* Without ASPEN, the core does not note that the registers are in use. */
  *(volatile uint32_t*)0xe000ef34 = 0;
  __asm__ volatile("msr control, %0\nisb" : : "r"(0));
#endif
  allow(0xf, 1);
  pass_floats();
  allow(0, 0);
  CHECK(6, in_b(4) == 10);
#endif
  leave(0);
}

#if __ARM_ARCH_PROFILE == 'M'
void reset(void) __attribute__((alias("start")));
__attribute__((section(".vectors"), used)) static const void* const vectors[] = {stack_top, reset,
                                                                                 trapped, trapped};
#else
__attribute__((naked, section(".vectors"), target("arm"))) void reset(void) {
  __asm__(
      "b 1f\n.rept 7\nb 2f\n.endr\n"
      "1: ldr sp, =stack_top\nb start\n"
      "2: ldr sp, =stack_top\nb trapped\n.ltorg");
}
#endif
