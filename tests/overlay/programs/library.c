/* A program that does little but call newlib. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static volatile double input = 0.75;

int main(void) {
  for (int i = 1; i <= 3; ++i) {
    const double x = input * i;
    printf("%d: %.12f %.12e %-14.8g|%a\n", i, sin(x * 1e9), exp(x), pow(x, 2.5), log(x));
    printf("   %f %f %f %f %f\n", tan(x), atan2(x, 2), sqrt(x), acos(x / 3), tgamma(x + 3));
    char text[40];
    snprintf(text, sizeof text, "%#x %5s %.3f", 255 * i, "word", erf(x));
    printf("   %s %.4f\n", text, strtod("12.5e-1", NULL) * x);
  }
  return 0;
}
