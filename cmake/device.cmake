# Code for the device is cross-compiled with clang and lld, which serve every CPU.
find_program(PIGGY_CLANG clang REQUIRED)
find_program(PIGGY_LLD ld.lld REQUIRED)

set(PIGGY_DEVICE_CPUS armv5 armv6 armv7 arm64)
set(PIGGY_DEVICE_FLAGS_armv5 --target=armv5te-none-eabi -marm -mfloat-abi=soft -mno-unaligned-access)
set(PIGGY_DEVICE_FLAGS_armv6 --target=armv6-none-eabi -marm -mfloat-abi=soft -munaligned-access)
set(PIGGY_DEVICE_FLAGS_armv7 --target=armv7a-none-eabi -marm -mfloat-abi=soft -munaligned-access)
set(PIGGY_DEVICE_FLAGS_arm64 --target=aarch64-none-elf -mgeneral-regs-only -mcmodel=tiny
  -mfix-cortex-a53-835769)
set(PIGGY_DEVICE_FLAGS
  -O2 -ffreestanding -nostdlibinc -fPIE -fvisibility=hidden -fomit-frame-pointer
  -fno-exceptions -fno-rtti -fno-unwind-tables -fno-asynchronous-unwind-tables -fno-stack-protector
  -ffunction-sections -fdata-sections -Wall -Wextra -Wno-missing-field-initializers
  -I${PROJECT_SOURCE_DIR}/target)

# For tools/lint, as compile_commands.json leaves out custom commands: source;cpu;flag;... a line.
set(PIGGY_DEVICE_COMMANDS ${PROJECT_BINARY_DIR}/device/commands.txt)
file(WRITE ${PIGGY_DEVICE_COMMANDS} "")

# piggy_device_objects(VARIABLE CPU cpu NAME name SOURCES file... [FLAGS flag...])
#
# Compiles C++ and assembly for the device, and lists the objects in VARIABLE. NAME keeps apart the
# objects of one source that is compiled in several ways.
function(piggy_device_objects variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CPU;NAME" "SOURCES;FLAGS")
  set(folder ${PROJECT_BINARY_DIR}/device/${arg_CPU}/${arg_NAME})
  file(MAKE_DIRECTORY ${folder})
  set(objects)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME file)
    set(object ${folder}/${file}.o)
    set(language)
    if(file MATCHES "\\.cc$")
      set(language -std=c++20)
      set(flags ${PIGGY_DEVICE_FLAGS_${arg_CPU}} ${PIGGY_DEVICE_FLAGS} ${language} ${arg_FLAGS})
      file(APPEND ${PIGGY_DEVICE_COMMANDS} "${source};${arg_CPU};${flags}\n")
    endif()
    add_custom_command(OUTPUT ${object}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${PIGGY_CLANG} ${PIGGY_DEVICE_FLAGS_${arg_CPU}}
              ${PIGGY_DEVICE_FLAGS} ${language} $<$<BOOL:${PIGGY_WERROR}>:-Werror> ${arg_FLAGS}
              -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMENT "Building ${arg_CPU} object ${arg_NAME}/${file}.o"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  set(${variable} ${objects} PARENT_SCOPE)
endfunction()
