/* Copies itself to the top of RAM, as a boot loader does, wipes the original and goes on there. */
#include <stdint.h>

typedef struct {
  uint32_t place, kind;
} Entry;

#define HIDDEN __attribute__((visibility("hidden")))
extern HIDDEN char image_start[], image_end[];
extern HIDDEN const Entry table_start[], table_end[];
__attribute__((weak)) extern int absent;

static void ask_host(uint32_t operation, const void* argument) {
  register uint32_t first __asm__("r0") = operation;
  register const void* second __asm__("r1") = argument;
#ifdef __thumb__
  __asm__ volatile("svc 0xab" : "+r"(first) : "r"(second) : "memory");
#else
  __asm__ volatile("svc 0x123456" : "+r"(first) : "r"(second) : "memory");
#endif
}

static void say(const char* text) { ask_host(4, text); }
void greet(void) { say("through a pointer\n"); }

const char* volatile words[] = {"moved\n", "weak stays 0\n"};
void (*volatile action)(void) = greet;
int* volatile nothing = &absent;

static void go_on(volatile char* original, uint32_t size) {
  while (size-- > 0) original[size] = 0;
  say(words[0]);
  action();
  if (nothing == 0 && &absent == 0) say(words[1]);
  ask_host(0x18, (void*)0x20026);
}

__attribute__((used)) void move(void) {
  enum { kRelative = 23, kDistance = 0x6000000 };
  const uint32_t size = image_end - image_start;
  volatile char* copy = image_start + kDistance;
  for (uint32_t at = 0; at < size; ++at) copy[at] = image_start[at];
  for (const Entry* entry = table_start; entry < table_end; ++entry) {
    if (entry->kind == kRelative) *(volatile uint32_t*)(entry->place + kDistance) += kDistance;
  }
  ((void (*)(volatile char*, uint32_t))((uintptr_t)go_on + kDistance))(image_start, size);
}

__attribute__((naked, target("arm"))) void reset(void) { __asm__("mov sp, #0x44000000\n b move"); }
