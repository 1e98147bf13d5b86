piggy_test(kbuild_test SOURCES kbuild_test.cc NEEDS piggy COST 10)
