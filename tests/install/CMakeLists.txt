piggy_test(install_test SOURCES install_test.cc NEEDS piggy COST 10 FULL Installed.FromAGitUrl*)
