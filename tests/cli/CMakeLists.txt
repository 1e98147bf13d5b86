file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
piggy_test(commands_test SOURCES ${sources} NEEDS piggy)
