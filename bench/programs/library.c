/* Drivers that one macro makes for each port, as in a vendor's library, and a good part of newlib.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

typedef struct {
  volatile unsigned control, data[4];
} Port;

#define DRIVER(name, bit)                                                                      \
  __attribute__((noinline)) void name##_start(Port* port) { port->control |= 1U << (bit); }    \
  __attribute__((noinline)) unsigned name##_drain(Port* port) {                                \
    unsigned sum = 0;                                                                          \
    name##_start(port);                                                                        \
    for (int slot = 0; slot < 4; ++slot) sum = sum * 33 + (port->data[slot] ^= port->control); \
    return sum;                                                                                \
  }                                                                                            \
  static void name##_interrupt(Port* port) { printf("%u\n", name##_drain(port)); }
#define EACH_PORT(X) X(uart0, 0) X(uart1, 0) X(uart2, 0) X(spi0, 1) X(spi1, 1) X(i2c0, 2) X(i2c1, 2)
#define HANDLER(name, bit) name##_interrupt,

EACH_PORT(DRIVER)
void (*volatile handlers[])(Port*) = {EACH_PORT(HANDLER)};

static int by_value(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int main(void) {
  Port port = {0, {1, 2, 3, 4}};
  for (size_t each = 0; each < sizeof handlers / sizeof handlers[0]; ++each) handlers[each](&port);

  char text[64];
  wchar_t wide[16];
  int numbers[3];
  sscanf("30 10 20", "%d %d %d", numbers, numbers + 1, numbers + 2);
  qsort(numbers, 3, sizeof numbers[0], by_value);
  const time_t then = (time_t)numbers[2] * 86400;
  strftime(text, sizeof text, "%F", gmtime(&then));
  swprintf(wide, 16, L"%ld", strtol(text, NULL, 10) + (long)strtoul(text + 5, NULL, 10));
  const double x = strtod(text, NULL);
  printf("%s %ls %c %.4f %.4f\n", text, wide, toupper(text[4]), sin(x) + log(x),
         (double)powf((float)x, 0.5F));
  return 0;
}
