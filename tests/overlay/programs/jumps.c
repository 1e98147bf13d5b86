/* Every way to leave a chain of calls, with no help from piggy/overlay.h. Overlays a, b and c share
 * a window, so each jump lands in one that has been evicted. -DFAR puts the calls through pointers
 * out of a short branch's reach of their section's end. */
#include <setjmp.h>
#include <stdio.h>

#define IN(name) __attribute__((section(".ov." #name), noinline))
#define RESIDENT __attribute__((noinline))

static volatile int one = 1;
enum { ROUNDS = 300, DEPTH = 200 };

/* Recursion, by turns direct, through resident code and through pointers. */
int deep_a(int n), deep_b(int n), deep_resident(int n);
int (*volatile to_a)(int) = deep_a, (*volatile to_resident)(int) = deep_resident;
IN(a) int deep_a(int n) { return n == 0 ? 0 : deep_b(n - 1) % 1000 * 3 + n; }
IN(b) int deep_b(int n) { return n == 0 ? 1 : (n % 2 ? to_a : to_resident)(n - 1) % 1000 * 5 + n; }
RESIDENT int deep_resident(int n) { return deep_a(n) + 1; }

/* A program's own unwinder, which keeps its caller's registers. */
struct place {
  unsigned words[10];
};
__attribute__((returns_twice)) int keep(struct place* place);
__attribute__((noreturn)) void go_back(struct place* place);
/* It saves the running coroutine, and goes on with another. */
void exchange(void** from, void** to);
__asm__(
    ".pushsection .text.unwinder, \"ax\"\n.syntax unified\n.thumb\n"
    ".thumb_func\nkeep: stmia r0!, {r4-r7}\n"
    "mov r1, r8\nmov r2, r9\nmov r3, r10\nstmia r0!, {r1-r3}\n"
    "mov r1, r11\nmov r2, sp\nmov r3, lr\nstmia r0!, {r1-r3}\nmovs r0, #0\nbx lr\n"
    ".thumb_func\ngo_back: ldmia r0!, {r4-r7}\n"
    "ldmia r0!, {r1-r3}\nmov r8, r1\nmov r9, r2\nmov r10, r3\n"
    "ldmia r0!, {r1-r3}\nmov r11, r1\nmov sp, r2\nmovs r0, #1\nbx r3\n"
    ".thumb_func\nexchange: push {r4-r7, lr}\n"
    "mov r4, r8\nmov r5, r9\nmov r6, r10\nmov r7, r11\npush {r3-r7}\n"
    "mov r2, sp\nstr r2, [r0]\nldr r2, [r1]\nmov sp, r2\n"
    "pop {r3-r7}\nmov r8, r4\nmov r9, r5\nmov r10, r6\nmov r11, r7\npop {r4-r7, pc}\n"
#ifndef __thumb__
    ".arm\n"
#endif
    ".popsection");

static jmp_buf buffer;
static void* builtin_buffer[5];
static struct place place;

IN(b) int throw_b(int how) {
  if (how == 0) longjmp(buffer, 1);
  if (how == 1) __builtin_longjmp(builtin_buffer, 1);
  if (how == 2) go_back(&place);
  return how;
}
IN(d) int middle_d(int how) { return throw_b(how) + 1; }
IN(c) __attribute__((noreturn)) void fail_c(void) { longjmp(buffer, 1); }

IN(a) int catch_longjmp(int x) { return setjmp(buffer) ? x + 10 : middle_d(0) + 1; }
IN(a) int catch_builtin(int x) {
  return __builtin_setjmp(builtin_buffer) ? x + 20 : middle_d(1) + 1;
}
IN(a) int catch_own(int x) { return keep(&place) ? x + 30 : middle_d(2) + 1; }
/* Nothing that it calls comes back, and yet its caller has been evicted. */
RESIDENT int catch_resident(int x) {
  if (setjmp(buffer)) return x + 40;
  fail_c();
}
IN(a) int around_catch(int x) { return catch_resident(x) * 2; }

static void *main_stack, *other_stack;
static volatile int turns;
IN(b) void coroutine(void) {
  for (;;) {
    turns += 3;
    exchange(&other_stack, &main_stack);
  }
}
IN(a) int take_turn(int x) {
  exchange(&main_stack, &other_stack);
  return x + turns;
}

#ifdef FAR
#define SPACE(name) \
  IN(name) void space_##name(void) { __asm__(".rept 1100\nnop\n.endr"); }
SPACE(b)
#endif

static void repeat(const char* name, int (*function)(int)) {
  int sum = 0;
  for (int round = 0; round < ROUNDS; ++round) sum += function(round);
  printf("%s %d\n", name, sum);
}

int main(void) {
  printf("depth %d %d\n", deep_a(DEPTH * one), deep_a(DEPTH + one));
  repeat("longjmp", catch_longjmp);
  repeat("builtin", catch_builtin);
  repeat("own", catch_own);
  repeat("resident", around_catch);
  static _Alignas(8) void* stack[128];
  stack[127] = coroutine;
  other_stack = &stack[118];
  repeat("coroutine", take_turn);
  return 0;
}
