# piggy_sources_of(VARIABLE pattern...)
#
# Lists the files that match, but for tests. They are sorted by name, so that a file's folder has
# no bearing on its place in a link.
function(piggy_sources_of variable)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "(_test|unpacker)\\.cc$")
  list(TRANSFORM sources REPLACE "^.*/(.*)$" "\\1|\\0")
  list(SORT sources)
  list(TRANSFORM sources REPLACE "^[^|]*[|]/" "/")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

piggy_sources_of(decoder_sources decode/*.cc decode/*/*.cc)
piggy_sources_of(decoder_assembly decode/*.S decode/*/*.S)
file(GLOB_RECURSE decoder_tests CONFIGURE_DEPENDS decode/*_test.cc)
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cc runtime/*.S)

# The decoders and the runtime for each CPU. An assembly file is empty for a CPU that it does not
# serve, and the link keeps only what is used.
set(all_objects)
foreach(cpu IN LISTS PIGGY_DEVICE_CPUS)
  piggy_device_objects(objects CPU ${cpu} NAME decode
    SOURCES ${decoder_sources} ${decoder_assembly})
  # A stub uses the runtime before it knows that the core is new enough.
  string(REGEX REPLACE "armv." armv5 oldest ${cpu})
  piggy_device_objects(runtime CPU ${oldest} NAME runtime_${cpu} SOURCES ${runtime_sources}
    FLAGS -mno-unaligned-access -fno-unroll-loops)
  list(APPEND objects ${runtime})
  set(PIGGY_DECODER_OBJECTS_${cpu} ${objects})
  set(PIGGY_DECODER_OBJECTS_${cpu} ${objects} PARENT_SCOPE)
  list(APPEND all_objects ${objects})
endforeach()
add_custom_target(device_decoders DEPENDS ${all_objects})

include(stub/stubs.cmake)
include(overlay/managers.cmake)

# One sanitized program a decoder, so that each can be built alone.
foreach(test IN LISTS decoder_tests)
  cmake_path(GET test STEM name)
  piggy_test(decode_${name} SANITIZED SOURCES ${test} LINKS piggy_decoder_checks piggy_compress)
endforeach()
