# One of these builds the whole project again.
piggy_test(install_test SOURCES install_test.cc NEEDS piggy TIMEOUT 3600)
