PROGRAMS = by_hand by_name
include board.mk

$(OUT)/%.elf: %.c tests.c classic.ld
	$(LINK)
