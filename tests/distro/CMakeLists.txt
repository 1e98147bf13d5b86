piggy_test(distro_test SOURCES kernel_hook_test.cc openwrt_test.cc NEEDS piggy)
