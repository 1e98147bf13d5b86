# The libraries of src, and the names under which the program runs.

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
  piggy_batch(piggy_${name} ${sources})
  piggy_use_headers(piggy_${name} piggy_headers)
  if(tests)
    piggy_test(${name}_test SOURCES ${tests} LINKS piggy_${name})
  endif()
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
