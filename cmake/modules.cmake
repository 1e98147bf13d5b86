# piggy_module(NAME [LINKS target...] [EXCLUDE file...])
#
# Makes the library piggy_NAME from the .cc files under src/NAME, and the program NAME_test from the
# *_test.cc files beside them.
function(piggy_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(REMOVE_ITEM sources "" ${tests} ${arg_EXCLUDE})

  add_library(piggy_${name} STATIC ${sources})
  target_include_directories(piggy_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/target)
  target_link_libraries(piggy_${name} PUBLIC ${arg_LINKS})
  if(tests)
    piggy_test(${name}_test SOURCES ${tests} LINKS piggy_${name})
  endif()
endfunction()

# piggy_test(NAME SOURCES file... [LINKS target...] [NEEDS target...] [TIMEOUT seconds] [SANITIZED])
#
# Test code is built without optimisation, which halves its compile time. SANITIZED builds the given
# sources under ASan and UBSan.
function(piggy_test name)
  if(NOT PIGGY_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZED" "TIMEOUT" "SOURCES;LINKS;NEEDS")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 900)
  endif()
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LINKS} piggy_test_support GTest::gmock GTest::gtest_main)
  if(arg_SANITIZED)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(${name} PRIVATE -O1 ${sanitizers})
    target_link_options(${name} PRIVATE ${sanitizers})
  else()
    target_compile_options(${name} PRIVATE -O0)
  endif()
  if(arg_NEEDS)
    add_dependencies(${name} ${arg_NEEDS})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} TIMEOUT ${arg_TIMEOUT})
endfunction()

# What gcc and clang look for in the folder of -B, with -fuse-ld or without. If the name is not
# there, they run their own linker and say nothing.
set(PIGGY_LINKER_NAMES ld ld.bfd ld.gold ld.lld ld.piggy)

# piggy_alias(PATH)
#
# Links PATH, in the build folder, to the program, which chooses a front end by its name.
function(piggy_alias path)
  set(link ${PROJECT_BINARY_DIR}/${path})
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(RELATIVE_PATH program ${folder} ${PROJECT_BINARY_DIR}/piggy)
  file(CREATE_LINK ${program} ${link} SYMBOLIC)
endfunction()
