set(fmt_library $<$<NOT:$<BOOL:${PIGGY_STATIC}>>:fmt::fmt>)

piggy_headers(piggy_headers ${PIGGY_COMMON_HEADERS})
target_link_libraries(piggy_headers PRIVATE Threads::Threads ${fmt_library})
target_include_directories(piggy_headers SYSTEM PRIVATE ${PIGGY_FMT_HEADERS})

piggy_module(base BATCHED LINKS Threads::Threads ${fmt_library})
set_source_files_properties(base/fmt.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(piggy_base SYSTEM PUBLIC ${PIGGY_FMT_HEADERS})

piggy_module(compress BATCHED
  LINKS piggy_base lib::deflate lib::lzma lib::lz4 lib::zstd lib::bz2
    $<$<BOOL:${PIGGY_LZO}>:lib::lzo2>)
target_include_directories(piggy_compress PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(piggy_compress PRIVATE PIGGY_LZO=$<BOOL:${PIGGY_LZO}>)

piggy_module(elf BATCHED LINKS piggy_base)

piggy_module(script BATCHED LINKS piggy_base)

piggy_module(link BATCHED LINKS piggy_script piggy_elf piggy_compress piggy_managers OpenSSL::Crypto
  EXCLUDE link/overlay/managers.cc)
set_source_files_properties(link/output/comment.cc PROPERTIES
  COMPILE_DEFINITIONS PIGGY_VERSION="${PROJECT_VERSION}")

piggy_module(image BATCHED LINKS piggy_elf piggy_compress piggy_stubs piggy_planner lib::fdt OpenSSL::Crypto
  EXCLUDE image/zimage/stubs.cc)

piggy_module(boot BATCHED LINKS piggy_image)

# These two spend their time in the codecs and in OpenSSL, so -O2 would only slow the build. The
# files with loops over whole images keep it.
foreach(module IN ITEMS piggy_image piggy_boot)
  target_compile_options(${module} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
set_source_files_properties(image/checksum.cc image/flat/records.cc image/kernel/arm_tables.cc
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

piggy_module(job BATCHED LINKS piggy_boot piggy_link OpenSSL::Crypto)

piggy_module(cli BATCHED LINKS piggy_job CLI11::CLI11 nlohmann_json::nlohmann_json
  EXCLUDE cli/main.cc)

# Neither has a loop over an image's bytes, so more optimising would only cost compile time.
foreach(cold IN ITEMS piggy_job piggy_cli)
  target_compile_options(${cold} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_compile_definitions(${cold} PRIVATE PIGGY_VERSION="${PROJECT_VERSION}")
endforeach()
# These two hold the large header-only libraries and do little work, so optimising only costs time.
set_source_files_properties(cli/command_line.cc cli/report.cc PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(piggy cli/main.cc)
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
