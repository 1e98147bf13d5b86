/* Quick to read, and leaves most sections as orphans. */
SECTIONS { .text 0x8000 : { *(.text*) } }
