/* The same program without an address in it. It needs no option, only piggy's linker. */
#include <piggy/overlay.h>

void test1(void), test2(void), test3(void), test4(void);

PIGGY_DECLARE_OVERLAY(test1);
PIGGY_DECLARE_OVERLAY(test2);
PIGGY_DECLARE_OVERLAY(test3);
PIGGY_DECLARE_OVERLAY(test4);

int main(void) {
  static const struct {
    const struct piggy_overlay* overlay;
    void (*run)(void);
  } tests[] = {{PIGGY_OVERLAY(test1), test1},
               {PIGGY_OVERLAY(test2), test2},
               {PIGGY_OVERLAY(test3), test3},
               {PIGGY_OVERLAY(test4), test4}};
  for (int i = 0; i < 4; ++i) {
    if (piggy_overlay_load(tests[i].overlay) != PIGGY_OVERLAY_OK) return 1;
    tests[i].run();
  }
  return 0;
}
