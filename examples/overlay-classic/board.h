/* QEMU's mps2-an385, a Cortex-M3, with semihosting as its console. */
#ifndef BOARD_H
#define BOARD_H

void print(const char* text);
void print_number(unsigned number);
__attribute__((noreturn)) void stop(int status);

#endif
