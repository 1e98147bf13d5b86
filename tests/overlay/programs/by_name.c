/* piggy/overlay.h, with and without automatic calls. */
#include <piggy/overlay.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

PIGGY_DECLARE_OVERLAY(ova);
PIGGY_DECLARE_OVERLAY(ovb);
PIGGY_DECLARE_OVERLAY(ovc);
PIGGY_DECLARE_OVERLAY(ovd);
#define A PIGGY_OVERLAY(ova)
#define B PIGGY_OVERLAY(ovb)
#define BUFFER PIGGY_OVERLAY(ovc)
#define D PIGGY_OVERLAY(ovd)

PIGGY_IN_OVERLAY(".ov.a") int in_a(int x) { return x + 100; }
PIGGY_IN_OVERLAY(".ov.b") int in_b(int x) { return x * 7; }
PIGGY_IN_OVERLAY(".ov.d") int in_d(int x) { return x - 1; }
__attribute__((section(".bss.ov.c"))) volatile unsigned char buffer[256];

static volatile int one = 1;

static int is_zero(void) {
  for (size_t i = 0; i < sizeof buffer; ++i) {
    if (buffer[i] != 0) return 0;
  }
  return 1;
}

int main(void) {
  CHECK(!piggy_overlay_is_loaded(A));
  CHECK(piggy_overlay_load(A) == PIGGY_OVERLAY_OK && in_a(one) == 101);
  CHECK(piggy_overlay_load(D) == PIGGY_OVERLAY_OK && in_d(one) == 0);
  CHECK(piggy_overlay_load(A) == PIGGY_OVERLAY_OK && piggy_overlay_load_count(A) == 1);
  CHECK(piggy_overlay_load(B) == PIGGY_OVERLAY_OK && in_b(one) == 7);
  CHECK(!piggy_overlay_is_loaded(A) && piggy_overlay_is_loaded(B) && piggy_overlay_is_loaded(D));

  CHECK(piggy_overlay_pin(A) == PIGGY_OVERLAY_OK && piggy_overlay_load_count(A) == 2);
  CHECK(piggy_overlay_load(B) == PIGGY_OVERLAY_PINNED && in_a(one) == 101);
  CHECK(piggy_overlay_wipe(B) == PIGGY_OVERLAY_PINNED);
  piggy_overlay_unpin(A);

  CHECK(!is_zero());
  CHECK(piggy_overlay_load(BUFFER) == PIGGY_OVERLAY_OK && is_zero() && !piggy_overlay_is_loaded(A));
  buffer[3] = 5;
  CHECK(piggy_overlay_load(BUFFER) == PIGGY_OVERLAY_OK && buffer[3] == 5);
  CHECK(piggy_overlay_wipe(BUFFER) == PIGGY_OVERLAY_OK && is_zero());
  CHECK(piggy_overlay_load(BUFFER) == PIGGY_OVERLAY_OK);

  CHECK(piggy_overlay_load(B) == PIGGY_OVERLAY_OK && !is_zero());
  CHECK(piggy_overlay_wipe(B) == PIGGY_OVERLAY_OK && is_zero() && !piggy_overlay_is_loaded(B));
  CHECK(piggy_overlay_load(B) == PIGGY_OVERLAY_WIPED);
  puts("done");
  return 0;
}
