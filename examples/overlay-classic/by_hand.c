/* Overlays as any linker has them: copy, then call. */
#include <string.h>

void test1(void), test2(void), test3(void), test4(void);

int main(void) {
  static void (*const tests[])(void) = {test1, test2, test3, test4};
  for (int i = 0; i < 4; ++i) {
    memcpy((void*)0x8200, (const void*)(0x8280 + i * 0x80), 0x80);
    __asm__ volatile("dsb\nisb" : : : "memory");
    tests[i]();
  }
  return 0;
}
