/* A hook for the i.MX6UL: full speed while the kernel unpacks, a watchdog that stays fed, and a
 * reset if the stub fails, so that a loader that counts boots can try its other slot.
 *
 *   arm-none-eabi-gcc -mcpu=cortex-a7 -Os -fPIC -ffreestanding -c imx6ul.c
 *   piggy zimage vmlinux -o zImage --hook imx6ul.o --hook-failures
 */
#include <stdint.h>

enum event { START, HEARTBEAT, FAILURE };

#define ARM_CLOCK_DIVIDER (*(volatile uint32_t*)0x020c4010) /* CCM_CACRR */
#define DIVIDER_BUSY (*(volatile uint32_t*)0x020c4048)      /* CCM_CDHIPR */
#define WATCHDOG_CONTROL (*(volatile uint16_t*)0x020bc000)  /* WDOG1_WCR */
#define WATCHDOG_SERVICE (*(volatile uint16_t*)0x020bc002)  /* WDOG1_WSR */

void hook(enum event event, void* scratch) {
  (void)scratch;
  if (event == START) {
    /* The loader must have set the PLL and the core's voltage for the undivided clock. */
    ARM_CLOCK_DIVIDER = 0;
    while (DIVIDER_BUSY & 1 << 16) {
    }
  }
  if (event == FAILURE) {
    /* On, with both reset signals asserted. Erratum ERR004346 asks for more than one write. */
    for (;;) WATCHDOG_CONTROL = 1 << 2;
  }
  WATCHDOG_SERVICE = 0x5555;
  WATCHDOG_SERVICE = 0xaaaa;
}
