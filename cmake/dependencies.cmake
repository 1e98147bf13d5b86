# Loading a dozen shared libraries takes longer than a small job of mkimage, objcopy or ld.
if(NOT PIGGY_SHARED)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
get_target_property(PIGGY_FMT_HEADERS fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

# Makes the target lib::NAME, or says which Debian package is missing.
function(piggy_find_library name header package)
  find_library(PIGGY_LIB_${name} ${name})
  find_path(PIGGY_INCLUDE_${name} ${header})
  if(NOT PIGGY_LIB_${name} OR NOT PIGGY_INCLUDE_${name})
    message(FATAL_ERROR "lib${name} is missing. On Debian, install ${package}.")
  endif()
  add_library(lib::${name} UNKNOWN IMPORTED)
  set_target_properties(lib::${name} PROPERTIES
    IMPORTED_LOCATION ${PIGGY_LIB_${name}}
    INTERFACE_INCLUDE_DIRECTORIES ${PIGGY_INCLUDE_${name}})
endfunction()

piggy_find_library(deflate libdeflate.h libdeflate-dev)
piggy_find_library(lzma lzma.h liblzma-dev)
piggy_find_library(lz4 lz4hc.h liblz4-dev)
piggy_find_library(zstd zstd.h libzstd-dev)
piggy_find_library(bz2 bzlib.h libbz2-dev)
piggy_find_library(fdt libfdt.h libfdt-dev)
if(PIGGY_LZO)
  piggy_find_library(lzo2 lzo/lzo1x.h liblzo2-dev)
endif()
