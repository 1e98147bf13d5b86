# A stub for each CPU and codec, with an EFI entry and without, and the library piggy_stubs, which holds their ELF files.
#
# All but the decoder runs before the MMU is on or on any core, so it is built once for each
# instruction set: for the oldest CPU, small, and with aligned accesses only. What needs no
# coprocessor instruction is Thumb code.
set(frame_flags -Oz -mno-unaligned-access -fno-jump-tables -fno-threadsafe-statics
  -Xclang -fapply-global-visibility-to-externs)
piggy_sources_of(common_sources stub/*.cc stub/plan/*.cc)
piggy_sources_of(efi32_sources stub/efi/*.cc stub/efi/arm32/*.cc)
piggy_sources_of(efi64_sources stub/efi/*.cc stub/efi/arm64/*.cc)

# The Thumb code is linked first, with its calls of these turned to the veneers of veneers.S.
set(arm_functions __aeabi_uidiv __aeabi_uidivmod
  __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8 __aeabi_memmove __aeabi_memmove4
  __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8
  piggy_call_on_stack piggy_checksum piggy_enter_kernel piggy_halt piggy_mask_interrupts piggy_unpack
  piggy_cp15_perform piggy_cp15_read piggy_cp15_read_timer piggy_cp15_write
  piggy_flush_and_switch piggy_flush_lines piggy_read_lines piggy_sweep_level piggy_try_auxiliary_control)
list(TRANSFORM arm_functions PREPEND --wrap= OUTPUT_VARIABLE wraps)
list(JOIN arm_functions , arm_functions)
piggy_device_objects(objects CPU armv5 NAME stub FLAGS ${frame_flags} -mthumb
  SOURCES ${common_sources} stub/arm32/cpu.cc stub/arm32/page_tables.cc ${efi32_sources})
set(frame_arm32 ${PROJECT_BINARY_DIR}/device/armv5/stub/thumb.o)
add_custom_command(OUTPUT ${frame_arm32}
  COMMAND ${PIGGY_LLD} -r --unique ${wraps} ${objects} -o ${frame_arm32}
  DEPENDS ${objects} COMMENT "Linking the stub's Thumb code" VERBATIM)
piggy_sources_of(arm32_sources stub/arm32/cp15.cc stub/arm32/*.S)
piggy_device_objects(objects CPU armv5 NAME stub SOURCES ${arm32_sources}
  FLAGS ${frame_flags} -DPIGGY_ARM_FUNCTIONS=${arm_functions})
list(APPEND frame_arm32 ${objects})

piggy_sources_of(arm64_sources stub/arm64/*.cc stub/arm64/*.S)
piggy_device_objects(objects CPU arm64 NAME stub64 SOURCES ${arm64_sources} FLAGS ${frame_flags})
piggy_device_objects(frame_arm64 CPU arm64 NAME stub FLAGS ${frame_flags}
  SOURCES ${common_sources} ${efi64_sources})
list(APPEND frame_arm64 ${objects})

# The frames hold the EFI code too, and the link drops it where nothing asks for it.
piggy_device_objects(efi_entry_arm32 CPU armv5 NAME efi SOURCES stub/arm32/entry.S FLAGS -DPIGGY_EFI)
piggy_device_objects(efi_entry_arm64 CPU arm64 NAME efi SOURCES stub/arm64/entry.S FLAGS -DPIGGY_EFI)

set(stub_files)
set(stub_list "")
foreach(cpu IN LISTS PIGGY_DEVICE_CPUS)
  string(REGEX REPLACE "armv." arm32 family ${cpu})
  foreach(codec IN LISTS PIGGY_CODECS)
    piggy_device_objects(unpacker CPU ${cpu} NAME unpacker_${codec} SOURCES stub/unpacker.cc
      FLAGS -DPIGGY_CODEC=${codec} -DPIGGY_CODEC_HEADER="decode/${codec}/${codec}.h")
    foreach(kind plain efi)
      set(name device/${cpu}/stub-${codec}-${kind}.elf)
      set(objects ${frame_${family}} ${unpacker} ${PIGGY_DECODER_OBJECTS_${cpu}})
      set(roots)
      if(kind STREQUAL efi)
        list(TRANSFORM objects REPLACE ".*/entry\\.S\\.o$" ${efi_entry_${family}})
        set(roots --undefined=piggy_efi_main)
      endif()
      set(script ${CMAKE_CURRENT_SOURCE_DIR}/stub/stub.ld)
      add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/${name}
        COMMAND ${PIGGY_LLD} -pie --no-dynamic-linker --nmagic --gc-sections --orphan-handling=error
                ${roots} -T ${script} ${objects} -o ${PROJECT_BINARY_DIR}/${name}
        DEPENDS ${objects} ${script}
        COMMENT "Linking the ${kind} ${cpu} ${codec} stub" VERBATIM)
      list(APPEND stub_files ${PROJECT_BINARY_DIR}/${name})
      string(APPEND stub_list "PIGGY_STUB(${cpu}, ${codec}, ${kind}, \"${name}\")\n")
    endforeach()
  endforeach()
endforeach()
# Whoever else uses the decoders' objects waits for this target, so that they are built once.
add_custom_target(device_stubs DEPENDS ${stub_files})
add_dependencies(device_stubs device_decoders)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/stub_list.inc CONTENT "${stub_list}")
set(embedder ${PROJECT_SOURCE_DIR}/src/image/zimage/stubs.cc)
add_library(piggy_stubs STATIC ${embedder})
target_include_directories(piggy_stubs PRIVATE ${PROJECT_BINARY_DIR}/generated ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(piggy_stubs PUBLIC piggy_base)
set_source_files_properties(${embedder} PROPERTIES OBJECT_DEPENDS "${stub_files}")
# A compiler cache cannot see the files that the assembler includes.
set_target_properties(piggy_stubs PROPERTIES CXX_COMPILER_LAUNCHER "")
target_compile_options(piggy_stubs PRIVATE -Wa,-I${PROJECT_BINARY_DIR})
add_dependencies(piggy_stubs device_stubs)

# The stub's decisions, for the tool to make on the host.
piggy_sources_of(planner_sources stub/plan/*.cc)
add_library(piggy_planner STATIC ${planner_sources})
target_include_directories(piggy_planner PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# The whole sequence on the host, with a recorder in place of the processor.
set(sequence ${common_sources} stub/arm32/cpu.cc stub/arm32/page_tables.cc)
list(FILTER sequence EXCLUDE REGEX "console\\.cc$")
file(GLOB stub_tests CONFIGURE_DEPENDS stub/*_test.cc stub/plan/*_test.cc stub/arm32/*_test.cc)
piggy_test(stub_test SANITIZED LINKS lib::fdt
  SOURCES ${sequence} ${stub_tests} ${PROJECT_SOURCE_DIR}/tests/stub/recorder.cc)
piggy_test(stub64_test SANITIZED
  SOURCES stub/arm64/cpu.cc stub/arm64/page_tables.cc stub/arm64/cpu_test.cc)
piggy_test(stub_efi_test SANITIZED
  SOURCES stub/efi/arm32/command_line.cc stub/efi/arm32/command_line_test.cc
          stub/efi/arm32/memory_map.cc stub/efi/arm32/memory_map_test.cc)
if(PIGGY_TESTS)
  target_include_directories(stub_efi_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(stub64_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(stub_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endif()
