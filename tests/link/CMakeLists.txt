file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
piggy_test(linking_test SOURCES ${sources} ../boot/board.cc LINKS piggy_link NEEDS piggy COST 2)
