# Most of a small file's compile time goes on the standard library: parsing it, and optimising the
# same templates again. So its headers are precompiled, and the files of a folder are compiled in
# batches. A batch is small enough for an edit to rebuild in seconds.
set(PIGGY_BATCH_SIZE 12)
set(PIGGY_COMMON_HEADERS
  <algorithm> <array> <bit> <cstring> <deque> <filesystem> <functional> <list> <map> <memory>
  <optional> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/core.h>)

# A batch needs some hundred MiB, which GCC would otherwise stop to sweep several times.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(--param=ggc-min-heapsize=1048576)
endif()

# Without the first, ccache refuses to keep a precompiled header, and whatever is compiled with one.
# Without the second, it preprocesses each file that it has not seen before it compiles it.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1)
endif()

# piggy_batch(TARGET file...)
#
# Names in unnamed namespaces must differ throughout a folder, as any of its files may share a batch.
function(piggy_batch target)
  if(NOT PIGGY_BATCHES)
    return()
  endif()
  set(folders)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} folder)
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
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# piggy_share_batch(folder...)
#
# Makes one batch of these folders, whatever its size. They then share their names too.
function(piggy_share_batch)
  string(MAKE_C_IDENTIFIER "${ARGN}" batch)
  list(TRANSFORM ARGN APPEND /*.cc)
  file(GLOB files ${ARGN})
  list(FILTER files EXCLUDE REGEX "_test\\.cc$")
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${batch})
endfunction()

# piggy_optimise_less(TARGET folder...)
#
# Compiles the batches of these folders at -O1, which takes a third less time than -O2. An option on
# a source file would take it out of its batch.
function(piggy_optimise_less target)
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    get_source_file_property(batch ${file} UNITY_GROUP)
    if(batch AND folder IN_LIST ARGN)
      set_source_files_properties(
        ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${batch}_cxx.cxx
        PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
    endif()
  endforeach()
endfunction()

# piggy_headers(TARGET header...)
#
# Precompiles the headers. The caller gives TARGET the flags of the code that is to use them.
function(piggy_headers target)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/nothing.cc CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/nothing.cc)
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()

function(piggy_use_headers target headers)
  if(PIGGY_BATCHES)
    target_precompile_headers(${target} REUSE_FROM ${headers})
  endif()
endfunction()
