// Firmware with two overlays, and a section of each usual kind.
int helper(const char* text);
int missing(void) __attribute__((weak));
void _start(void);

int counter = 1;
int common;
static int zeroed[8];

__attribute__((section(".first"), noinline)) int first(int x) { return helper("first") + x; }
__attribute__((section(".second"), noinline)) int second(int x) { return first(x) * counter; }
__attribute__((constructor(200))) static void prepare(void) { zeroed[common] = helper("st"); }
int unused(void) { return missing(); }

__attribute__((section(".vectors"))) void (*const vectors[])(void) = {0, _start, prepare};

void _start(void) {
  for (;;) common = second(zeroed[counter]);
}
