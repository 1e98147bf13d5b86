# Test programs and test scripts. `make test` leaves out the tests with the label "full".
#
# A COST is roughly the seconds that a test takes. ctest starts the costliest first, so that no core
# idles at the end while the other finishes a long test.

# piggy_test(NAME SOURCES file... [LINKS target...] [NEEDS target...] [SANITIZED] [COST seconds]
#            [FULL pattern])
#
# SANITIZED builds the given sources under ASan and UBSan. FULL names the tests that are only for
# `make test-full`, as --gtest_filter would.
function(piggy_test name)
  if(NOT PIGGY_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZED" "COST;FULL" "SOURCES;LINKS;NEEDS")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LINKS} piggy_test_support GTest::gtest_main)
  if(arg_SANITIZED)
    piggy_test_code(${name} sanitized)
    # Device code is written to be compiled file by file.
    list(FILTER arg_SOURCES INCLUDE REGEX "_test\\.cc$")
  else()
    piggy_test_code(${name} plain)
  endif()
  piggy_batch(${name} ${arg_SOURCES})
  if(arg_NEEDS)
    add_dependencies(${name} ${arg_NEEDS})
  endif()

  if(NOT arg_COST)
    set(arg_COST 0)
  endif()
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  gtest_discover_tests(${name} ${discovery} TEST_FILTER "*-${arg_FULL}"
    PROPERTIES LABELS ${name} TIMEOUT 900 COST ${arg_COST})
  if(arg_FULL)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER ${arg_FULL}
      PROPERTIES LABELS full TIMEOUT 3600 COST 600)
  endif()
endfunction()

# piggy_script_test(NAME LABEL label COST seconds COMMAND word...)
function(piggy_script_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL;COST" "COMMAND")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  math(EXPR timeout "900 + 5 * ${arg_COST}")
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} COST ${arg_COST} TIMEOUT ${timeout})
endfunction()

# piggy_test_code(TARGET plain|sanitized)
#
# Gives the target GoogleTest, precompiled, and the flags that go with it.
function(piggy_test_code target kind)
  target_link_libraries(${target} PRIVATE piggy_${kind}_flags)
  piggy_use_headers(${target} piggy_${kind}_headers)
endfunction()

if(NOT PIGGY_TESTS)
  return()
endif()
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)

foreach(kind IN ITEMS plain sanitized)
  add_library(piggy_${kind}_flags INTERFACE)
  target_link_libraries(piggy_${kind}_flags INTERFACE piggy_base GTest::gmock)
  piggy_headers(piggy_${kind}_headers
    ${PIGGY_COMMON_HEADERS} <atomic> <random> <sstream> <gmock/gmock.h>)
  target_link_libraries(piggy_${kind}_headers PRIVATE piggy_${kind}_flags)
endforeach()
# Most test code only starts programs, and optimising it would double its compile time.
target_compile_options(piggy_plain_flags INTERFACE -O0)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(piggy_sanitized_flags INTERFACE -O1 ${sanitizers})
target_link_options(piggy_sanitized_flags INTERFACE ${sanitizers})
