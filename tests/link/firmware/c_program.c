/* Each line that it prints depends on a different part of the linker. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int order;
__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor)) static void third(void) { order = order * 10 + 3; }
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }
__attribute__((destructor)) static void last(void) { puts("destructor"); }

__thread int counter = 40;
__thread char zeros[8];
__attribute__((common)) int tally;
__attribute__((weak)) void absent(void);

/* RAM is out of a branch's reach, both ways. */
__attribute__((section(".ramfunc"), noipa)) long in_ram(const char* text) {
  return strtol(text, NULL, 16) + 1;
}

static int by_value(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

static jmp_buf escape;
volatile double two = 2;

int main(void) {
  printf("constructors %d\n", order);
  counter += 2;
  printf("thread-local %d %d\n", counter, zeros[7]++);
  printf("common %d, weak %d\n", ++tally, absent != NULL);
  printf("from RAM %ld\n", in_ram("ff"));
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof numbers[0], by_value);
  printf("sorted %d%d%d\n", numbers[0], numbers[1], numbers[2]);
  printf("%s and %s\n", "overlay", "lay");
  printf("root %d\n", (int)(sqrt(two) * 1000 + sin(two)));
  if (setjmp(escape) == 0) longjmp(escape, 1);
  puts(strcpy(malloc(8), "heap"));
  return 0;
}
