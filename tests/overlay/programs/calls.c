/* Every shape of call. Overlays a, b and c share one window, and d and e another. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define IN(name) __attribute__((section(".ov." #name), noinline))
#define RESIDENT __attribute__((noinline))

static volatile int one = 1;

static void show(const char* shape, int value) { printf("%s %d\n", shape, value); }

IN(a) int add_a(int x) { return x + 1000; }
IN(b) int triple_b(int x) { return x * 3; }
IN(d) int negate_d(int x) { return -x; }
IN(e) int square_e(int x) { return x * x; }

IN(a) int same_window(int x) { return triple_b(x + 1) + triple_b(x + 2) + 5; }
IN(d) int evict_from_afar(int x) { return triple_b(x) + square_e(x + 2) + 7; }
IN(a) int several_windows(int x) { return evict_from_afar(x) + negate_d(x) + 11; }

RESIDENT int evicting(int x) { return triple_b(x) + 13; }
IN(a) int through_resident(int x) { return evicting(x) * 2 + 1; }
int (*volatile evicting_pointer)(int) = evicting;
IN(a) int through_pointer(int x) { return evicting_pointer(x) * 4 + 3; }

int fibonacci_b(int n);
IN(a) int fibonacci_a(int n) { return n < 2 ? n : fibonacci_b(n - 1) + fibonacci_a(n - 2); }
IN(b) int fibonacci_b(int n) { return n < 2 ? n : fibonacci_a(n - 1) + fibonacci_b(n - 2); }

/* Deeper than a small stack, where the compiler makes jumps of these calls. */
#if defined(__OPTIMIZE__) && (defined(__thumb2__) || !defined(__thumb__))
#define BOUNCES 1001
#else
#define BOUNCES 21
#endif
int bounce_b(int n);
int bounce_resident(int n);
IN(a) int bounce_a(int n) { return n == 0 ? 1 : bounce_b(n - 1); }
IN(b) int bounce_b(int n) { return n == 0 ? 2 : bounce_resident(n - 1); }
RESIDENT int bounce_resident(int n) { return n == 0 ? 3 : bounce_a(n - 1); }
IN(c) int jump_out(int x) { return add_a(x); }
IN(c) int call_then_jump(int x) { return jump_out(x) + 17; }

typedef int (*function)(int);
IN(a) static int hidden_a(int x) { return x ^ 0x55; }
IN(a) function hidden_from_a(void) { return hidden_a; }
IN(a) function add_from_a(void) { return add_a; }
IN(b) function add_from_b(void) { return add_a; }
IN(c) int apply_c(function f, int x) { return f(x) + f(x + 1); }
function volatile table[] = {add_a, triple_b, hidden_a};

IN(b) static int compare_b(const void* x, const void* y) { return *(const int*)x - *(const int*)y; }
IN(a) int sort_a(void) {
  int values[12], digest = 0;
  for (int i = 0; i < 12; ++i) values[i] = (i * 7 + one) % 13;
  qsort(values, 12, sizeof *values, compare_b);
  for (int i = 0; i < 12; ++i) digest = digest * 3 + values[i];
  return digest;
}

IN(b) int variadic_b(int count, ...) {
  va_list list;
  va_start(list, count);
  int digest = 0;
  while (count-- > 0) digest = digest * 2 + add_a(va_arg(list, int));
  digest += (int)va_arg(list, double);
  va_end(list);
  return digest;
}
IN(b) int many_b(int a, int b, int c, int d, int e, long long f, int g) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * (int)(f >> 32) + 7 * (int)f + 8 * add_a(g);
}
IN(a) int stack_arguments(int x) {
  return many_b(x, x + 1, x + 2, x + 3, x + 4, (long long)x << 33 | 9, x + 6) +
         variadic_b(6, x, 2, 3, 4, 5, 6, 100.5);
}
IN(b) int is_stack_aligned(void) {
  _Alignas(8) volatile char local = 0;
  volatile uintptr_t address = (uintptr_t)&local;
  return address % 8 == 0;
}

struct large {
  int words[5];
};
struct point {
  float x, y, z, w;
};
struct pair {
  double first, second;
};
IN(b) uint64_t wide_b(uint64_t x, uint64_t y) { return x * 0x100000003 + y; }
IN(b) struct large large_b(struct large in) {
  for (int i = 0; i < 5; ++i) in.words[i] += add_a(i);
  return in;
}
IN(b) struct point point_b(struct point p, float s) {
  return (struct point){p.w * s, p.z * s, p.y * s, p.x * s};
}
IN(b)
struct pair pair_b(double a, double b, double c, double d, double e, double f, double g, double h,
                   double i) {
  return (struct pair){a + 2 * b + 3 * c + 4 * d, e + 2 * f + 3 * g + 4 * h + 5 * i};
}
IN(a) void results(int x) {
  const uint64_t wide = wide_b((uint64_t)x + 6, (uint64_t)x << 40);
  show("64-bit high", (int)(wide >> 32));
  show("64-bit low", (int)wide);
  const struct large large = large_b((struct large){{x, 2, 3, 4, 5}});
  show("struct", large.words[0] + 3 * large.words[4]);
  const struct point point = point_b((struct point){(float)x, 2, 3, 4}, 1.5f);
  show("float", (int)(point.x * 1000 + point.y * 100 + point.z * 10 + point.w));
  const struct pair pair = pair_b(x, 2, 3, 4, 5, 6, 7, 8, 9.5);
  show("double", (int)(pair.first * 1000 + pair.second * 2));
}

IN(c) int switch_c(int x) {
  switch (x) {
    case 0: return add_a(x) + 1;
    case 1: return triple_b(x) + 2;
    case 2: return negate_d(x) + 3;
    case 3: return square_e(x) + 4;
    case 4: return evicting(x) + 5;
    case 5: return add_a(2 * x) + 6;
    default: return 0;
  }
}

static int constructed;
IN(e) __attribute__((constructor)) static void construct(void) { constructed = triple_b(one); }

#ifdef HOOK_USES_FLOATS
/* It changes every floating-point register that it may. */
int piggy_overlay_read(void* to, uint32_t from, size_t size) {
  static const uint64_t junk[16] = {1, 2, 3, 4, 5, 6, 7, 8};
  __asm__ volatile("vldm %0, {d0-d7}"
                   :
                   : "r"(junk)
                   : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7");
  for (size_t i = 0; i < size; ++i) ((volatile char*)to)[i] = ((const char*)from)[i];
  return 0;
}
#endif

int main(void) {
  const int x = one;
  show("constructor", constructed);
  show("resident to overlay", add_a(x) + triple_b(x) + add_a(x));
  show("one window", same_window(x));
  show("several windows", several_windows(x));
  show("through resident code", through_resident(x));
  show("through a pointer to resident code", through_pointer(x));
  show("recursion", fibonacci_a(10 + x));
  show("tail calls", bounce_a(BOUNCES - BOUNCES % 3 + x) + call_then_jump(x));
  show("pointers", apply_c(table[0], x) + apply_c(table[1], x) + hidden_from_a()(x));
  show("equal pointers", add_from_a() == add_a && add_from_b() == table[0] &&
                             hidden_from_a() == table[2] && table[0] != table[1]);
  show("qsort", sort_a());
  show("stack arguments", stack_arguments(x));
  show("aligned stack", is_stack_aligned());
  results(x);
  int sum = 0;
  for (int i = 0; i < 6 + x; ++i) sum = sum * 2 + switch_c(i);
  show("switch", sum);
  return 0;
}
