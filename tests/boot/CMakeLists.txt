file(GLOB sources CONFIGURE_DEPENDS *.cc)
piggy_test(boot_test SOURCES ${sources} COST 5)
