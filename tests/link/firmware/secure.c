/* The secure image for an MPS2 with AN505: it opens memory to the other world, and starts that. */
#include <arm_cmse.h>
#include <stdint.h>

#define WORD(address) (*(volatile uint32_t*)(address))
#define ENTRY __attribute__((cmse_nonsecure_entry))
#ifdef OVERLAYS
#define IN(name) __attribute__((section(name), noinline))
#else
#define IN(name)
#endif

typedef int __attribute__((cmse_nonsecure_call)) Callback(int);
enum { kOpenStart = 0x200000, kOpenEnd = 0x400000, kGateways = 0x10010000 };

static void ask_host(uint32_t operation, const void* argument) {
  register uint32_t first __asm__("r0") = operation;
  register const void* second __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
}

ENTRY void finish(int status) {
  const uint32_t block[] = {0x20026, status};
  ask_host(0x20, block);
}

IN(".one") int call_twice(Callback* callback, int value) { return callback(callback(value)); }
IN(".two") int add_secret(int value) { return value + 1; }

ENTRY int twice(int (*callback)(int), int value) { return call_twice((Callback*)callback, value); }
ENTRY int with_secret(int value) { return add_secret(value); }
#ifdef NEXT_RELEASE
ENTRY int a(void) { return 1; }
ENTRY int newer(void) { return 2; }
ENTRY int z(void) { return 3; }
#endif

static void attribute(int region, uint32_t start, uint32_t end, uint32_t is_callable) {
  WORD(0xe000edd8) = region;
  WORD(0xe000eddc) = start;
  WORD(0xe000ede0) = (end - 32) | is_callable << 1 | 1;
}

/* The upper half of the first SRAM, in the controller that guards it. */
static void open_memory(void) {
  const uint32_t bytes_a_word = 32 << (WORD(0x58007014) + 5);
  for (uint32_t word = kOpenStart / bytes_a_word; word < kOpenEnd / bytes_a_word; ++word) {
    WORD(0x58007018) = word;
    WORD(0x5800701c) = ~0U;
  }
}

void reset(void) {
  open_memory();
  attribute(0, kOpenStart, kOpenEnd, 0);
  attribute(1, kGateways, kGateways + 0x100, 1);
  WORD(0x50080014) = 1; /* NSCCFG: the code region may be callable */
  WORD(0xe000edd0) = 1; /* SAU on */
  __asm__ volatile("dsb\n isb\n msr msp_ns, %0" : : "r"(kOpenEnd));
  ((Callback*)WORD(kOpenStart))(0);
}

static void fault(void) { finish(99); }

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x38010000, reset, fault, fault};
