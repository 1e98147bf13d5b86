/* Start-up code, and a program that uses much of the maths library. It prints through QEMU. */
#include <math.h>
#include <string.h>

extern char __paged_image[], __paged_start[], __paged_end[], __data_image[], __data_start[],
    __data_end[], __bss_start[], __bss_end[], __stack_top[];

static void semihost(unsigned operation, const void* argument) {
  register unsigned r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static volatile double step = 0.01;

int main(void) {
  double area = 0;
  for (double x = 0; x < 3.14; x += step) area += sin(x) * exp(-x) * step;
  area += erf(area) + lgamma(area) + pow(area, area) + atan2(area, 2) + cbrt(area) + j0(area);

  char text[] = "the answer is 0.00\n";
  const int hundredths = (int)(area * 100);
  text[14] += hundredths / 100, text[16] += hundredths / 10 % 10, text[17] += hundredths % 10;
  semihost(0x04, text);
  return 0;
}

void reset(void) {
  const char* from = __paged_image;
  for (volatile char* to = __paged_start; to != __paged_end;) *to++ = *from++;
  memcpy(__data_start, __data_image, (size_t)(__data_end - __data_start));
  memset(__bss_start, 0, (size_t)(__bss_end - __bss_start));
  main();
  semihost(0x18, (void*)0x20026);
}

__attribute__((section(".vectors"), used)) static const void* const vectors[] = {__stack_top,
                                                                                 reset};
