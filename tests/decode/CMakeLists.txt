set(sources checks.cc machines.cc samples.cc)
add_library(piggy_decoder_checks STATIC ${sources})
piggy_batch(piggy_decoder_checks ${sources})
target_link_libraries(piggy_decoder_checks PUBLIC piggy_compress piggy_test_support GTest::gtest)
target_compile_options(piggy_decoder_checks PRIVATE -O1)
piggy_test(decode_machines_test SOURCES machines_test.cc LINKS piggy_decoder_checks)

# For each codec and CPU, a runner for the tests and a counter for tools/count-decoder:
# device/CPU/CODEC/runner and counter in the build folder. The codec "none" runs the branch filters.
set(link_script ${CMAKE_CURRENT_SOURCE_DIR}/device/program.ld)
foreach(codec IN LISTS PIGGY_CODECS ITEMS faulty)
  set(header decode/${codec}/${codec}.h)
  set(test decode_${codec}_test)
  if(codec STREQUAL none)
    set(header none.h)
    set(test decode_filter_test)
  elseif(codec STREQUAL faulty)
    set(header faulty.h)
    set(test decode_machines_test)
  endif()
  set(runners)
  foreach(cpu IN LISTS PIGGY_DEVICE_CPUS)
    set(arch arm)
    if(cpu STREQUAL arm64)
      set(arch arm64)
    endif()
    set(flags -DCODEC=${codec} "-DCODEC_HEADER=\"${header}\"")
    foreach(program runner counter)
      piggy_device_objects(objects CPU ${cpu} NAME ${codec}/${program}-objects
        SOURCES device/${program}.cc device/start_${arch}.S FLAGS ${flags})
      set(elf ${PROJECT_BINARY_DIR}/device/${cpu}/${codec}/${program})
      add_custom_command(OUTPUT ${elf}
        COMMAND ${PIGGY_LLD} --gc-sections -T ${link_script} -o ${elf}
                ${objects} ${PIGGY_DECODER_OBJECTS_${cpu}}
        DEPENDS ${link_script} ${objects} ${PIGGY_DECODER_OBJECTS_${cpu}}
        COMMENT "Linking the ${cpu} ${program} for ${codec}"
        VERBATIM)
      add_custom_target(${program}_${codec}_${cpu} DEPENDS ${elf})
      add_dependencies(${program}_${codec}_${cpu} device_decoders)
    endforeach()
    list(APPEND runners runner_${codec}_${cpu})
  endforeach()
  if(TARGET ${test})
    add_dependencies(${test} ${runners})
  endif()
endforeach()

piggy_test(decode_armz_page_test SOURCES armz/reference_test.cc LINKS piggy_decoder_checks COST 2)
