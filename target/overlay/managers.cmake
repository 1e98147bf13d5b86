# The overlay manager as one relocatable object for each kind of core, and the library
# piggy_managers, which holds them. They are Thumb code, which every ARMv7-A and R core runs too.
set(PIGGY_DEVICE_FLAGS_v6m --target=thumbv6m-none-eabi)
set(PIGGY_DEVICE_FLAGS_v7m --target=thumbv7m-none-eabi)
set(PIGGY_DEVICE_FLAGS_v7em --target=thumbv7em-none-eabi)
# For ARMv8.1-M. Its landing pads are hints, so compilers allow them from ARMv7-M on.
set(PIGGY_DEVICE_FLAGS_bti --target=thumbv7m-none-eabi -mbranch-protection=bti)
set(PIGGY_DEVICE_FLAGS_v7ar --target=thumbv7a-none-eabi -mthumb)

file(GLOB_RECURSE manager_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  overlay/*.S overlay/*.cc)
list(FILTER manager_sources EXCLUDE REGEX "_test\\.cc$")
# Only the decoders have loops that are worth a few bytes more.
set(manager_decoders overlay/unpack/unpack.cc)
list(REMOVE_ITEM manager_sources ${manager_decoders})

# Unwind tables make a function that never returns save its return address, so that the fault hook
# has a backtrace. The tables themselves are not linked.
set(manager_flags -fno-PIE -fvisibility=default -mfloat-abi=soft -mno-unaligned-access -mno-outline
  -mno-movt -ffixed-r9 -fno-jump-tables -fno-addrsig -funwind-tables -I${PROJECT_SOURCE_DIR}/include)
set(manager_files)
foreach(cpu IN ITEMS v6m v7m v7em bti v7ar)
  piggy_device_objects(objects CPU ${cpu} NAME overlay
    SOURCES ${manager_sources} FLAGS -Oz ${manager_flags})
  piggy_device_objects(decoders CPU ${cpu} NAME overlay
    SOURCES ${manager_decoders} FLAGS -Os -fno-unroll-loops ${manager_flags})
  list(APPEND objects ${decoders})
  set(manager ${PROJECT_BINARY_DIR}/device/${cpu}/manager.o)
  add_custom_command(OUTPUT ${manager}
    COMMAND ${PIGGY_LLD} -r ${objects} -o ${manager}
    DEPENDS ${objects}
    COMMENT "Linking the ${cpu} overlay manager" VERBATIM)
  list(APPEND manager_files ${manager})
endforeach()

set(embedder ${PROJECT_SOURCE_DIR}/src/link/overlay/runtime/managers.cc)
add_library(piggy_managers STATIC ${embedder})
target_link_libraries(piggy_managers PUBLIC piggy_base)
set_source_files_properties(${embedder} PROPERTIES OBJECT_DEPENDS "${manager_files}")
# A compiler cache cannot see the files that the assembler includes.
set_target_properties(piggy_managers PROPERTIES CXX_COMPILER_LAUNCHER "")
target_compile_options(piggy_managers PRIVATE -Wa,-I${PROJECT_BINARY_DIR})

piggy_test(manager_test SANITIZED LINKS piggy_compress
  SOURCES overlay/caches_test.cc overlay/unpack/unpack_test.cc
    ${PROJECT_SOURCE_DIR}/src/link/overlay/packing/streams.cc)

# gcc -B looks for headers beside the linker, so piggy/overlay.h needs no -I.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/piggy)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/libexec/piggy/include SYMBOLIC)
