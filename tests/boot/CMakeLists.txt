file(GLOB sources CONFIGURE_DEPENDS *.cc)
piggy_test(booting_test SOURCES ${sources} COST 5 FULL *.EveryCodecStartsDebiansKernel/*)
