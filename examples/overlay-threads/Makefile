PROGRAMS = threads
include ../overlay-classic/board.mk

$(OUT)/threads.elf: main.c scheduler.c $(BOARD)classic.ld
	$(LINK) -Wl,--overlay-manager
