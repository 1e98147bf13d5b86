# `make run` builds each of PROGRAMS in the folder OUT, and runs it in QEMU.
# PIGGY is the folder that holds piggy's ld.
BOARD := $(dir $(lastword $(MAKEFILE_LIST)))
PIGGY ?= $(BOARD)../../build/libexec/piggy
OUT ?= $(BOARD)../../build/examples
CFLAGS = -mcpu=cortex-m3 -O2 -g -Wall -Wextra -I$(BOARD)
LINK = mkdir -p $(OUT) && arm-none-eabi-gcc -B$(PIGGY) $(CFLAGS) -nostartfiles $(BOARD)board.c \
       $(filter %.c,$^) -T $(filter %.ld,$^) -Wl,-Map=$(@:.elf=.map) -o $@

.PHONY: all run
all: $(PROGRAMS:%=$(OUT)/%.elf)
run: all
	for program in $(PROGRAMS); do \
	  qemu-system-arm -M mps2-an385 -display none -semihosting -kernel $(OUT)/$$program.elf || exit; \
	done
