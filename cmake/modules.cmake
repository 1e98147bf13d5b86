# Most of a small file's compile time goes on the standard library: parsing it, and optimising the
# same templates again. So its headers are precompiled, and the files of a folder are compiled in
# batches. A batch is small enough for an edit to rebuild in seconds.
set(PIGGY_BATCH_SIZE 10)

# piggy_batch(TARGET file...)
#
# Names in unnamed namespaces must differ throughout a folder, as any of its files may share a batch.
function(piggy_batch target)
  set(folders)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" folder)
    list(APPEND folders ${folder})
    list(APPEND ${folder} ${file})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    list(LENGTH ${folder} count)
    set(index 0)
    foreach(file IN LISTS ${folder})
      math(EXPR batch "${index} * ((${count} - 1) / ${PIGGY_BATCH_SIZE} + 1) / ${count}")
      set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${folder}_${batch})
      math(EXPR index "${index} + 1")
    endforeach()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PIGGY_BATCHES} UNITY_BUILD_MODE GROUP)
endfunction()

# piggy_module(NAME [LINKS target...] [EXCLUDE file...])
#
# Makes the library piggy_NAME from the .cc files under src/NAME, and the program NAME_test from the
# *_test.cc files beside them.
function(piggy_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BATCHED" "" "LINKS;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(REMOVE_ITEM sources "" ${tests} ${arg_EXCLUDE})

  add_library(piggy_${name} STATIC ${sources})
  target_include_directories(piggy_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/target)
  target_link_libraries(piggy_${name} PUBLIC ${arg_LINKS})
  if(arg_BATCHED)
    piggy_batch(piggy_${name} ${sources})
  endif()
  if(PIGGY_BATCHES)
    target_precompile_headers(piggy_${name} REUSE_FROM piggy_headers)
  endif()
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
