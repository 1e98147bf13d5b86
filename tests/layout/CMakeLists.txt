file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
piggy_test(layout_test SOURCES ${sources} NEEDS piggy)
