set(fmt_library $<$<NOT:$<BOOL:${PIGGY_STATIC}>>:fmt::fmt>)

piggy_headers(piggy_headers ${PIGGY_COMMON_HEADERS} base/compiled_once.h)
target_link_libraries(piggy_headers PRIVATE Threads::Threads ${fmt_library})
target_include_directories(piggy_headers SYSTEM PRIVATE ${PIGGY_FMT_HEADERS})

piggy_module(base LINKS Threads::Threads ${fmt_library})
set_source_files_properties(base/compiled_once.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(piggy_base SYSTEM PUBLIC ${PIGGY_FMT_HEADERS})

piggy_module(compress
  LINKS piggy_base lib::deflate lib::lzma lib::lz4 lib::zstd lib::bz2
    $<$<BOOL:${PIGGY_LZO}>:lib::lzo2>)
target_include_directories(piggy_compress PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(piggy_compress PRIVATE PIGGY_LZO=$<BOOL:${PIGGY_LZO}>)
piggy_share_batch(compress/armz compress/armz/codes)

piggy_module(elf LINKS piggy_base)
piggy_optimise_less(piggy_elf elf)

piggy_module(script LINKS piggy_base)

piggy_module(link LINKS piggy_script piggy_elf piggy_compress piggy_managers OpenSSL::Crypto
  ${CMAKE_DL_LIBS} EXCLUDE link/overlay/runtime/managers.cc)
target_compile_definitions(piggy_link PRIVATE PIGGY_VERSION="${PROJECT_VERSION}")
piggy_share_batch(link link/options link/overlay link/overlay/runtime)
piggy_share_batch(link/overlay/calls link/overlay/packing)
piggy_share_batch(link/overlay/split link/overlay/traffic)
piggy_share_batch(link/arm link/arm/abi link/arm/check link/output)
piggy_share_batch(link/layout/place)
piggy_share_batch(link/arm/errata link/fold link/lto)
piggy_share_batch(link/layout/check link/map link/overlay/analysis)
# The loops over every section and relocation of an ordinary link are in the other folders.
piggy_optimise_less(piggy_link
  link link/options link/layout/check link/overlay link/overlay/analysis link/overlay/packing
  link/map link/arm/errata link/fold link/lto)

piggy_module(image LINKS piggy_elf piggy_compress piggy_stubs piggy_planner lib::fdt OpenSSL::Crypto
  EXCLUDE image/zimage/stubs.cc)
piggy_share_batch(image/android image/fdt image/fit image/flat image/kernel image/nest image/uimage
  image/zimage)

piggy_module(boot LINKS piggy_image)
piggy_share_batch(boot boot/facts boot/rehearsal boot/timing)

# These two spend their time in the codecs and in OpenSSL, so -O2 would only slow the build. The
# files with loops over whole images keep it.
foreach(module IN ITEMS piggy_image piggy_boot)
  target_compile_options(${module} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
set_source_files_properties(image/checksum.cc image/flat/records.cc image/kernel/arm_tables.cc
  image/nest/sieve.cc boot/timing/replay.cc boot/timing/work.cc
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

piggy_module(job LINKS piggy_boot piggy_link OpenSSL::Crypto)

piggy_module(cli LINKS piggy_job piggy_wrappers
  EXCLUDE cli/main.cc cli/command_line.cc cli/json.cc)

# These two hold the large header-only libraries and do little work, so optimising only costs time.
add_library(piggy_wrappers STATIC cli/command_line.cc cli/json.cc)
target_link_libraries(piggy_wrappers PRIVATE piggy_job CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(piggy_wrappers PRIVATE -O0)
piggy_batch(piggy_wrappers cli/command_line.cc cli/json.cc)

foreach(target IN ITEMS piggy_job piggy_cli piggy_wrappers)
  target_compile_definitions(${target} PRIVATE PIGGY_VERSION="${PROJECT_VERSION}")
endforeach()

# job and cli have no loop over an image's bytes. Their compile time goes on the same templates in
# every batch, so they are barely optimised.
target_compile_options(piggy_job PRIVATE $<$<CONFIG:Release>:-Og>)
target_compile_options(piggy_cli PRIVATE $<$<CONFIG:Release>:-Og>)
piggy_share_batch(job job/nest job/u_boot job/zimage)
piggy_share_batch(cli cli/commands cli/drop_ins)

add_executable(piggy cli/main.cc)
piggy_use_headers(piggy piggy_headers)
target_compile_options(piggy PRIVATE $<$<CONFIG:Release>:-Og>)
# Of the copies of a template's code, the linker keeps the first. It must be an optimised one.
foreach(module IN ITEMS base elf script link compress image boot)
  target_link_libraries(piggy PRIVATE $<TARGET_OBJECTS:piggy_${module}>)
endforeach()
target_link_libraries(piggy PRIVATE piggy_cli)
if(PIGGY_STATIC)
  target_link_options(piggy PRIVATE -static)
elseif(NOT PIGGY_SHARED)
  target_link_options(piggy PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()

piggy_alias(piggy-mkimage)
piggy_alias(piggy-objcopy)
piggy_alias(piggy-ld)
piggy_alias(ld.piggy)
foreach(name IN LISTS PIGGY_LINKER_NAMES)
  piggy_alias(libexec/piggy/${name})
endforeach()
