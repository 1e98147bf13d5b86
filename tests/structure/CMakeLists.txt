piggy_test(structure_test SOURCES structure_test.cc)

# install_test compiles each of the program's sources alone. This does so for those of the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*_test.cc
  ${PROJECT_SOURCE_DIR}/target/*_test.cc ${PROJECT_SOURCE_DIR}/tests/*.cc)
list(FILTER sources EXCLUDE REGEX "/tests/link/firmware/")
piggy_script_test(Structure.EachTestCompilesAlone LABEL full COST 200
  COMMAND ${PROJECT_SOURCE_DIR}/tools/lint --build ${PROJECT_BINARY_DIR} --alone ${sources})
