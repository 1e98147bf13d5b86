/* Lets every FreeRTOS task call overlays, whoever creates it. Include this in FreeRTOSConfig.h, or
 * in any one file of the program. Nothing else is needed.
 *
 * It only leaves a mark for piggy's linker, which then follows the port's calls of
 * vTaskSwitchContext. So no trace macro is involved that another header could redefine. While a
 * task loads an overlay, the scheduler is suspended and interrupts stay enabled.
 *
 * SPDX-License-Identifier: 0BSD
 */
#ifndef PIGGY_FREERTOS_H
#define PIGGY_FREERTOS_H

#ifndef __ASSEMBLER__
__asm__(
    ".ifndef __piggy_overlay_freertos\n"
    ".weak __piggy_overlay_freertos\n"
    ".set __piggy_overlay_freertos, 1\n"
    ".endif");
#endif

#endif
