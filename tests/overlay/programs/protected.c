/* Every indirect way through the manager, for a build with BTI and PAC. */
#include <piggy/overlay.h>

PIGGY_DECLARE_OVERLAY(ovb);
#define FILLER __asm__ volatile(".rept 40\nnop\n.endr")

/* It has no landing pad, which a function that is only called directly may do without. */
int bare(int x);
__asm__(
    ".pushsection .ov.c, \"ax\"\n"
    ".type bare, %function\n"
    "bare: adds r0, #5\nbx lr\n"
    ".popsection");

PIGGY_IN_OVERLAY(".ov.a") int in_a(int x) {
  FILLER;
  return bare(x) * 2;
}
__attribute__((noinline)) int resident(int x) { return in_a(x) + 1; }
PIGGY_IN_OVERLAY(".ov.b") int in_b(int x) { return resident(x) + in_a(x); }
PIGGY_IN_OVERLAY(".ov.d") int once(int x) { return in_b(x) + 3; }

int (*volatile pointer)(int) = once;
int (*volatile load)(const struct piggy_overlay*) = piggy_overlay_load;

int main(void) { return load(PIGGY_OVERLAY(ovb)) + pointer(1); }
