INCLUDE board.ld
INPUT(library.o)
