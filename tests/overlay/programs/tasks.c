/* A small kernel with FreeRTOS's names, and two tasks that run code from one window. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef TELLS
#include <piggy/freertos.h>
#endif

#define IN(name) __attribute__((section(".ov." #name), noinline))
#define FILLER __asm__ volatile("b 1f\n.space 1000\n1:")
#define TIMER ((volatile uint32_t*)0xe000e010)

static struct task {
  uint32_t* top_of_stack;
  _Alignas(8) uint32_t stack[250];
} tasks[2];
struct task* volatile pxCurrentTCB;
static volatile unsigned suspended, ticks, ticks_during_loads;

void vTaskSuspendAll(void) { ++suspended; }
long xTaskResumeAll(void) { return --suspended; }
void vTaskSwitchContext(void) {
  TIMER[1] = 2000 + ++ticks * 37 % 211;
  if (suspended) {
    ++ticks_during_loads;
  } else {
    pxCurrentTCB = &tasks[pxCurrentTCB == tasks];
  }
}

__attribute__((naked)) void interrupt(void) {
  __asm__(
      ".syntax unified\n"
      "mrs r0, psp\nsubs r0, #32\nldr r1, =pxCurrentTCB\nldr r1, [r1]\nstr r0, [r1]\n"
      "stmia r0!, {r4-r7}\nmov r4, r8\nmov r5, r9\nmov r6, r10\nmov r7, r11\nstmia r0!, {r4-r7}\n"
      "mov r4, lr\ncpsid i\nbl vTaskSwitchContext\ncpsie i\nmov lr, r4\n"
      "ldr r1, =pxCurrentTCB\nldr r1, [r1]\nldr r1, [r1]\nmovs r0, #16\nadds r0, r1\n"
      "ldmia r0!, {r4-r7}\nmov r8, r4\nmov r9, r5\nmov r10, r6\nmov r11, r7\n"
      "ldmia r1!, {r4-r7}\nmsr psp, r0\nbx lr\n.ltorg");
}

IN(a) unsigned step(unsigned n) {
  FILLER;
  return n % 2 ? 3 * n + 1 : n / 2;
}
unsigned (*volatile stepper)(unsigned) = step;
IN(b) unsigned length(unsigned n) {
  unsigned steps = 0;
  FILLER;
  for (; n != 1; ++steps) n = steps % 2 ? step(n) : stepper(n);
  return steps;
}
IN(d) int divides(unsigned divisor, unsigned n) { return n % divisor == 0; }
IN(e) int is_prime(unsigned n) {
  for (unsigned divisor = 2; divisor * divisor <= n; ++divisor) {
    if (divides(divisor, n)) return 0;
  }
  return 1;
}
IN(c) unsigned count_primes(unsigned below) {
  unsigned count = 0;
  for (unsigned n = 2; n < below; ++n) count += is_prime(n);
  return count;
}

#ifdef FAR /* so that the call through a pointer is looked up */
IN(b) void space(void) { __asm__(".rept 1100\nmov r8, r8\n.endr"); }
#endif

static volatile unsigned primes;

static void second_task(void) {
  for (primes = count_primes(300);;) {
  }
}

static void first_task(void) {
  TIMER[1] = 2000;
  TIMER[0] = 7;
  const unsigned steps = length(77031);
  while (primes == 0) {
  }
  TIMER[0] = 0;
  printf("%u steps, %u primes, %s during loads\n", steps, primes,
         ticks_during_loads > 10 ? "ticks" : "no ticks");
  exit(0);
}

int main(void) {
  /* A new stack holds anything. */
  for (int i = 0; i < 250; ++i) tasks[1].stack[i] = 0xa5a5a5a5;
  uint32_t* const end = tasks[1].stack + 250;
  end[-1] = 1 << 24;
  end[-2] = (uint32_t)second_task & ~1u;
  tasks[1].top_of_stack = end - 16;
  pxCurrentTCB = tasks;
  __asm__ volatile("msr psp, %0\nmsr control, %1\nisb\nbx %2"
                   :
                   : "r"(tasks[0].stack + 250), "r"(2), "r"(first_task));
}
