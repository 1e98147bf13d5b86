# tests/fuzzer: the libraries and the fuzz targets in one program, under libFuzzer, ASan and UBSan.
# libFuzzer needs clang, whichever compiler builds piggy, so the commands are written out here.
set(instruments -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
# The depth of the stack differs from run to run, and a seeded run must not.
set(flags -std=c++20 -O1 -gline-tables-only -fno-pie -fno-sanitize-coverage=stack-depth
  -D_GLIBCXX_ASSERTIONS -DPIGGY_LZO=$<BOOL:${PIGGY_LZO}> -DPIGGY_VERSION="${PROJECT_VERSION}"
  -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/target -I${PROJECT_SOURCE_DIR}/tests
  -I${PROJECT_BINARY_DIR}/generated)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
string(GENEX_STRIP "${flags}" lint_flags)
foreach(source IN LISTS sources)
  file(APPEND ${PIGGY_DEVICE_COMMANDS} "${source};host;${lint_flags}\n")
endforeach()

set(objects)
function(instrument source name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name})
  cmake_path(GET object PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FLAGS;DEPENDS")
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${PIGGY_CLANG} ${instruments} ${flags} ${arg_FLAGS}
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source} ${arg_DEPENDS}
    DEPFILE ${object}.d
    COMMENT "Instrumenting ${name}" VERBATIM)
  if(name MATCHES "\\.o$")
    set(objects ${objects} ${object} PARENT_SCOPE)
  endif()
endfunction()

# Writes the file `name`, which includes each of the others.
function(write_includes name)
  list(TRANSFORM ARGN REPLACE ".+" "#include \\0\n")
  string(JOIN "" text ${ARGN})
  file(CONFIGURE OUTPUT ${name} CONTENT "${text}")
endfunction()

# The sources fall into the same batches as in their own libraries.
set(batches targets)
list(TRANSFORM sources REPLACE ".+" "\"\\0\"" OUTPUT_VARIABLE targets)
set(loners ${PROJECT_SOURCE_DIR}/target/stub/survey.cc ${PROJECT_SOURCE_DIR}/target/stub/moves.cc)
foreach(library base compress elf planner image boot script link)
  get_target_property(folder piggy_${library} SOURCE_DIR)
  get_target_property(files piggy_${library} SOURCES)
  foreach(file IN LISTS files)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${folder})
    get_source_file_property(batch ${file} DIRECTORY ${folder} UNITY_GROUP)
    get_source_file_property(alone ${file} DIRECTORY ${folder} SKIP_UNITY_BUILD_INCLUSION)
    if(batch AND NOT alone)
      list(APPEND batches ${batch})
      list(APPEND ${batch} \"${file}\")
    else()
      list(APPEND loners ${file})
    endif()
  endforeach()
endforeach()
list(REMOVE_DUPLICATES batches)

foreach(source IN LISTS loners)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  instrument(${source} ${name}.o)
endforeach()
set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers.h)
write_includes(${headers} ${PIGGY_COMMON_HEADERS})
instrument(${headers} headers.h.pch
  FLAGS -x c++-header -fpch-instantiate-templates -Xclang -fno-pch-timestamp)
foreach(batch IN LISTS batches)
  write_includes(${batch}.cc ${${batch}})
  instrument(${CMAKE_CURRENT_BINARY_DIR}/${batch}.cc ${batch}.o
    FLAGS -include-pch ${headers}.pch DEPENDS ${headers}.pch)
endforeach()

set(libraries piggy_stubs piggy_managers OpenSSL::Crypto
  lib::deflate lib::lzma lib::lz4 lib::zstd lib::bz2 lib::fdt)
if(PIGGY_LZO)
  list(APPEND libraries lib::lzo2)
endif()
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>")
set(fuzzer ${PROJECT_BINARY_DIR}/tests/fuzzer)
add_custom_command(OUTPUT ${fuzzer}
  COMMAND ${PIGGY_CLANG} --driver-mode=g++ --ld-path=${PIGGY_LLD} -no-pie ${instruments}
          ${objects} ${libraries} -o ${fuzzer}
  DEPENDS ${objects} ${libraries}
  COMMENT "Linking the fuzzer" VERBATIM)
add_custom_target(fuzzer_program ALL DEPENDS ${fuzzer})

set(fuzz ${PROJECT_SOURCE_DIR}/tools/fuzz --build ${PROJECT_BINARY_DIR})
piggy_script_test(Fuzz.SeededRun LABEL fuzzer COST 60 COMMAND ${fuzz})
piggy_script_test(Fuzz.LongerRun LABEL full COST 240 COMMAND ${fuzz} --times 4)
