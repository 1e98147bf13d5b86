# Builds piggy from the checkout that this file lies in.
require ../piggy-native.inc

FILESEXTRAPATHS:prepend := "${PIGGY_CHECKOUT}:"
PIGGY_SOURCES = "CMakeLists.txt LICENSE README.md cmake docs examples include packaging share src target"
SRC_URI = "${@' '.join('file://%s;subdir=piggy' % name for name in d.getVar('PIGGY_SOURCES').split())}"

# clang and lld compile the stub. cli11, libdeflate and nlohmann-json are in meta-oe.
DEPENDS = "clang-native lld-native"
DEPENDS += "cli11-native fmt-native nlohmann-json-native openssl-native dtc-native"
DEPENDS += "bzip2-replacement-native libdeflate-native lz4-native lzo-native xz-native zstd-native"

inherit cmake native

# Yocto builds no static libraries.
EXTRA_OECMAKE = "-DPIGGY_SHARED=ON"
