/* The hooks, the faults and longjmp. -DCASE names the function to run. */
#include <piggy/overlay.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PIGGY_DECLARE_OVERLAY(ova);
PIGGY_DECLARE_OVERLAY(ovb);
#define A PIGGY_OVERLAY(ova)
#define B PIGGY_OVERLAY(ovb)
#define RESIDENT __attribute__((noinline))

extern const unsigned char window_1[];
static volatile int one = 1;

void piggy_overlay_fault(int error, const struct piggy_overlay* overlay) {
  printf("fault %d in %s\n", error, overlay == A ? "a" : overlay == B ? "b" : "?");
  exit(0);
}

static int reads, broken, damaged, locked, reads_outside_lock;

int piggy_overlay_read(void* to, uint32_t load_address, size_t size) {
  ++reads;
  reads_outside_lock += !locked;
  /* The script may store the images at addresses that only this hook understands. */
  memcpy(to, (const void*)(load_address & 0x0fffffff), size);
  if (damaged) ((char*)to)[size / 2] ^= 4;
  return broken;
}
uint32_t piggy_overlay_lock(void) { return (uint32_t)locked++; }
void piggy_overlay_unlock(uint32_t before) { locked = (int)before; }

/* Long enough to be worth compressing. */
#define FILLER __asm__ volatile(".rept 200\nnop\n.endr")

PIGGY_IN_OVERLAY(".ov.b") int in_b(int x) {
  FILLER;
  return x * 7;
}
PIGGY_IN_OVERLAY(".ov.a") int in_a(int x) {
  FILLER;
  return in_b(x) + 100;
}

void reading(void) {
  const int result = in_a(one);
  printf("%d, read %s, %d outside the lock\n", result, reads ? "by the hook" : "directly",
         reads_outside_lock + locked);
}
void failed_read(void) {
  broken = 1;
  printf("load %d\n", piggy_overlay_load(A));
  in_b(one);
}
void damage(void) {
  damaged = 1;
  printf("load %d, loaded %d\n", piggy_overlay_load(A), piggy_overlay_is_loaded(A));
  in_b(one);
}

RESIDENT int repeat_b(int times) {
  int sum = 0;
  while (times-- > 0) sum += in_b(times);
  return sum;
}
PIGGY_IN_OVERLAY(".ov.a") int loop_a(int times) { return repeat_b(times) + 1; }
void counting(void) {
  int sum = repeat_b(10 * one);
  printf("%d after %d load\n", sum, (int)piggy_overlay_load_count(B));
  sum = loop_a(10 * one);
  printf("%d after %d and %d\n", sum, (int)piggy_overlay_load_count(A),
         (int)piggy_overlay_load_count(B));
}

void pinning(void) {
  piggy_overlay_pin(A);
  in_b(one);
}

int (*volatile load)(const struct piggy_overlay*) = piggy_overlay_load;
PIGGY_IN_OVERLAY(".ov.a") void load_rival(void) {
  const int directly = piggy_overlay_load(B);
  const int by_pointer = load(B);
  printf("%d %d\n", directly, by_pointer);
}

int once_again(int n);
RESIDENT int outside(int n) { return once_again(n) + 1; }
PIGGY_IN_OVERLAY(".ov.a") int once_again(int n) {
  return n == 0 ? in_b(one) + 1 : outside(n - 1) * 2;
}
void once(void) {
  const int result = once_again(2 * one);
  int bits = 0;
  for (int i = 0; i < 400; ++i) bits |= window_1[i];
  printf("%d, bits left %d\n", result, bits);
  printf("%d\n", in_b(one));
  in_a(one);
}

static jmp_buf buffer;
static struct piggy_overlay_mark mark;
PIGGY_IN_OVERLAY(".ov.b") int throw_b(int value) {
  if (value != 0) PIGGY_OVERLAY_LONGJMP(&mark, buffer, value);
  return 0;
}
PIGGY_IN_OVERLAY(".ov.d") int middle_d(int value) { return throw_b(value) + 1; }
PIGGY_IN_OVERLAY(".ov.a") int catch_a(int value) {
  if (PIGGY_OVERLAY_SETJMP(&mark, buffer)) return in_b(value);
  return middle_d(value) + 1000;
}
void jumping(void) {
  static int sum, round;
  for (round = 0; round < 100; ++round) sum += catch_a(round);
  if (PIGGY_OVERLAY_SETJMP(&mark, buffer) == 0) middle_d(1);
  printf("%d %d\n", sum, in_a(one));
}

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  CASE();
  return 0;
}
