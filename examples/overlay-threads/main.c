/* Two threads run code from one window, and are preempted at any instruction. */
#include <piggy/overlay.h>

#include "board.h"
#include "scheduler.h"

#ifndef CYCLES_PER_TICK
#define CYCLES_PER_TICK 2000
#endif

PIGGY_IN_OVERLAY(".test1") unsigned collatz_step(unsigned n) { return n % 2 ? 3 * n + 1 : n / 2; }

PIGGY_IN_OVERLAY(".test2") unsigned collatz_length(unsigned n) {
  unsigned steps = 0;
  for (; n != 1; ++steps) n = collatz_step(n);
  return steps;
}

PIGGY_IN_OVERLAY(".test3") int is_prime(unsigned n) {
  for (unsigned divisor = 2; divisor * divisor <= n; ++divisor) {
    if (n % divisor == 0) return 0;
  }
  return 1;
}

PIGGY_IN_OVERLAY(".test4") unsigned count_primes(unsigned below) {
  unsigned count = 0;
  for (unsigned n = 2; n < below; ++n) count += (unsigned)is_prime(n);
  return count;
}

static volatile unsigned steps, primes;

static void first_thread(void) {
  steps = collatz_length(77031);
  for (;;) {
  }
}

static void second_thread(void) {
  primes = count_primes(1000);
  for (;;) {
  }
}

int main(void) {
  add_thread(first_thread);
  add_thread(second_thread);
  start_scheduler(CYCLES_PER_TICK);
  while (steps == 0 || primes == 0) {
  }
  print("77031 takes ");
  print_number(steps);
  print(" steps; there are ");
  print_number(primes);
  print(" primes below 1000\n");
  return 0;
}
