/* Jobs that spend their time in newlib, for QEMU's mps2-an385. The word at JOB chooses one. It
 * prints a digest of the results, and the instructions that the job took under -icount 0. */
#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define JOB (*(volatile uint32_t*)0x300000)
#define CLOCK (*(volatile uint32_t*)0x40028018)
enum { INSTRUCTIONS_PER_TICK = 40 };

static uint32_t digest;
static char line[160];

static void take(const char* text) {
  while (*text) digest = digest * 31 + (unsigned char)*text++;
}
static void take_number(double number) { digest = digest * 31 + (uint32_t)(int64_t)(number * 1e4); }
static int by_value(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }
static int by_text(const void* a, const void* b) {
  return strcmp(*(char* const*)a, *(char* const*)b);
}

static void report(void) {
  for (int i = 1; i < 150; ++i) {
    snprintf(line, sizeof line, "%5d %-8s %08x %.3f", i, "sensor", i * 7919U, i / 7.0);
    take(line);
    take_number(strtod(line + 24, NULL) + (double)strtol(line, NULL, 10));
  }
}

static void sort(void) {
  int* values = malloc(600 * sizeof *values);
  for (int i = 0; i < 600; ++i) values[i] = rand() % 10000;
  qsort(values, 600, sizeof *values, by_value);
  for (int i = 0; i < 600; ++i) take_number(values[i]);
  free(values);
}

static void waves(void) {
  for (int i = 1; i < 150; ++i) take_number(sin(i * 0.1) * exp(i * -0.01) + sqrt(i));
}

static void parse(void) {
  for (int i = 1; i < 200; ++i) {
    int number;
    double value;
    char name[16];
    snprintf(line, sizeof line, "%d,probe%d,%e", i, i % 9, i * 1234.5678);
    take_number(sscanf(line, "%d,%15[^,],%lf", &number, name, &value));
    take(name);
    take_number(value + number);
  }
}

static void calendar(void) {
  for (time_t now = 1700000000; now < 1700000000 + 400 * 90001; now += 90001) {
    struct tm parts;
    strftime(line, sizeof line, "%a %d %b %Y %H:%M:%S week %V", gmtime_r(&now, &parts));
    take(line);
    take_number((double)mktime(&parts));
  }
}

static void statistics(void) {
  for (int i = 1; i < 150; ++i) {
    const double x = i * 0.03;
    snprintf(line, sizeof line, "%g", pow(x, 1.7) * erf(x) + log(x) * atan2(x, 2) + lgamma(x + 1));
    take(line);
  }
}

static void words(void) {
  enum { COUNT = 300 };
  static char* list[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    snprintf(line, sizeof line, "key=w%x;size=%u", rand(), i * 37U);
    strtok(line, "=");
    list[i] = strdup(strtok(NULL, ";"));
    for (char* at = list[i]; *at; ++at) *at = (char)toupper((unsigned char)*at);
    take_number((double)strtoul(strchr(strtok(NULL, ";"), '=') + 1, NULL, 0));
  }
  qsort(list, COUNT, sizeof *list, by_text);
  for (int i = 0; i < COUNT; ++i)
    take(*(char**)bsearch(&list[i], list, COUNT, sizeof *list, by_text));
  for (int i = 0; i < COUNT; ++i) free(list[i]);
}

static void geometry(void) {
  for (int i = 1; i < 150; ++i) {
    const double x = i * 0.006;
    take_number(hypot(cos(x), tan(x)) + acos(x) * cbrt(x) + fmod(tanh(x) * 50, 3) + floor(x * 9));
  }
}

int main(void) {
  static void (*const jobs[])(void) = {report,   sort,       waves, parse,
                                       calendar, statistics, words, geometry};
  const uint32_t start = CLOCK;
  jobs[JOB]();
  const uint32_t ticks = CLOCK - start;
  printf("%lu %lu\n", (unsigned long)digest, (unsigned long)ticks * INSTRUCTIONS_PER_TICK);
  return 0;
}
