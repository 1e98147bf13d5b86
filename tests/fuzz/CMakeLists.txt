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

list(APPEND sources
  ${PROJECT_SOURCE_DIR}/target/stub/survey.cc ${PROJECT_SOURCE_DIR}/target/stub/moves.cc)
foreach(library base compress elf planner image boot script link)
  get_target_property(folder piggy_${library} SOURCE_DIR)
  get_target_property(files piggy_${library} SOURCES)
  list(TRANSFORM files PREPEND ${folder}/)
  list(APPEND sources ${files})
endforeach()

set(objects)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  cmake_path(GET object PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${PIGGY_CLANG} ${instruments} ${flags}
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Instrumenting ${name}" VERBATIM)
  list(APPEND objects ${object})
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

add_test(NAME Fuzz.SeededRun COMMAND ${PROJECT_SOURCE_DIR}/tools/fuzz --build ${PROJECT_BINARY_DIR})
set_tests_properties(Fuzz.SeededRun PROPERTIES LABELS fuzzer TIMEOUT 900)
