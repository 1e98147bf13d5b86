PROGRAMS = automatic
include ../overlay-classic/board.mk

$(OUT)/automatic.elf: main.c $(BOARD)tests.c $(BOARD)classic.ld
	$(LINK) -Wl,--overlay-manager
