set(PIGGY_FMT fmt::fmt)
if(PIGGY_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(OPENSSL_USE_STATIC_LIBS ON)
  set(PIGGY_FMT fmt::fmt-header-only)  # Debian has no static library of it
  add_link_options(-static)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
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
