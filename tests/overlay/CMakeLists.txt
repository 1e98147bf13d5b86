file(GLOB sources CONFIGURE_DEPENDS *.cc)
piggy_test(overlay_test SOURCES ${sources} LINKS piggy_elf NEEDS piggy)
