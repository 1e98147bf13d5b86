/* Overlays by name, and the hooks of the overlay manager. For C99 and C++.
 *
 * There is no library to link: piggy's linker supplies whatever of this a program uses.
 * SPDX-License-Identifier: 0BSD
 */
#ifndef PIGGY_OVERLAY_H
#define PIGGY_OVERLAY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Puts a function in an input section, and keeps the compiler from copying its code elsewhere:
 *   PIGGY_IN_OVERLAY(".codec") int decode(void) { ... }
 */
#ifdef __clang__
#define PIGGY_IN_OVERLAY(section_name) __attribute__((section(section_name), noinline))
#else
#define PIGGY_IN_OVERLAY(section_name) __attribute__((section(section_name), noinline, noclone))
#endif

/* An overlay is named as in __load_start_NAME: by its output section, less everything but letters,
 * digits and '_'. Declare it once at file scope. A name that the script lacks is a link error.
 *   PIGGY_DECLARE_OVERLAY(codec);
 *   piggy_overlay_load(PIGGY_OVERLAY(codec));
 */
struct piggy_overlay;
#define PIGGY_DECLARE_OVERLAY(name) extern const struct piggy_overlay __piggy_overlay_row_##name
#define PIGGY_OVERLAY(name) (&__piggy_overlay_row_##name)

enum {
  PIGGY_OVERLAY_OK = 0,
  PIGGY_OVERLAY_PINNED = 1,       /* a pinned overlay is in the way */
  PIGGY_OVERLAY_IN_USE = 2,       /* not used */
  PIGGY_OVERLAY_IN_INTERRUPT = 3, /* a handler may not load */
  PIGGY_OVERLAY_WIPED = 4,
  PIGGY_OVERLAY_READ_FAILED = 5,
  PIGGY_OVERLAY_CORRUPT = 6, /* the image does not unpack, or fails its checksum */
  PIGGY_OVERLAY_TOO_DEEP = 7 /* not used */
};

/* Loads the overlay unless it is there. A member that has no image, a buffer, is zeroed. */
int piggy_overlay_load(const struct piggy_overlay* overlay);
int piggy_overlay_is_loaded(const struct piggy_overlay* overlay);
/* Loads it, and refuses whatever would evict it until it is unpinned. Pins do not nest. */
int piggy_overlay_pin(const struct piggy_overlay* overlay);
void piggy_overlay_unpin(const struct piggy_overlay* overlay);
/* Zeroes its RAM. Unless it is a buffer, it can never be loaded again. */
int piggy_overlay_wipe(const struct piggy_overlay* overlay);
/* How often it has been loaded. */
uint32_t piggy_overlay_load_count(const struct piggy_overlay* overlay);

/* Copies or unpacks .data, RAM functions and every other section that is stored away from where it
 * runs and is no overlay. It needs only a stack. */
void piggy_unpack_data(void);

/* Threads. Each that calls overlays needs a context, which starts as zeros. For FreeRTOS, include
 * piggy/freertos.h instead. */
#ifndef PIGGY_OVERLAY_DEPTH
#define PIGGY_OVERLAY_DEPTH 64 /* has no effect: calls nest as deep as the stack allows */
#endif

struct piggy_overlay_mark {
  uint32_t words[3];
};

struct piggy_overlay_context {
  struct piggy_overlay_mark innermost;
};

void piggy_overlay_switch_sized(struct piggy_overlay_context* next, uint32_t depth);

/* The scheduler calls this once it has chosen the next thread. NULL is the context that main()
 * started with. */
static inline void piggy_overlay_switch(struct piggy_overlay_context* next) {
  piggy_overlay_switch_sized(next, PIGGY_OVERLAY_DEPTH);
}

/* These do no more than setjmp and longjmp, which work across overlays as they are. */
void piggy_overlay_set_mark(struct piggy_overlay_mark* mark);
__attribute__((noreturn)) void piggy_overlay_jump(const struct piggy_overlay_mark* mark,
                                                  void* buffer, int value, void (*jump)(void));
#define PIGGY_OVERLAY_SETJMP(mark, buffer) setjmp((piggy_overlay_set_mark(mark), (buffer)))
#define PIGGY_OVERLAY_LONGJMP(mark, buffer, value) \
  piggy_overlay_jump((mark), (buffer), (value), (void (*)(void))longjmp)

/* Hooks. Define one to replace the manager's own. None may be in an overlay or call one. */

/* Reads from a load address, and returns 0 on success. The default copies memory. */
int piggy_overlay_read(void* to, uint32_t load_address, size_t size);
/* Gets the error that stops an automatic call. If it returns, the manager traps. */
void piggy_overlay_fault(int error, const struct piggy_overlay* overlay);
/* Keep the scheduler from switching during a load. The defaults mask interrupts if the program
 * has threads, --overlay-pin, or a read or sync hook of its own. */
uint32_t piggy_overlay_lock(void);
void piggy_overlay_unlock(uint32_t what_lock_returned);
/* Makes new code visible to instruction fetch. The default maintains the core's own caches. */
void piggy_overlay_sync(void* start, size_t size);

#ifdef __cplusplus
}
#endif

#endif
