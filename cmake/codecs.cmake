# PIGGY_CODECS: the names in the table of codecs.
set(table ${PROJECT_SOURCE_DIR}/target/abi/codecs.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} PIGGY_CODECS REGEX "^PIGGY_CODEC_ROW")
list(TRANSFORM PIGGY_CODECS REPLACE "^PIGGY_CODEC_ROW\\(([a-z0-9]+),.*" "\\1")

# A macro cannot include a file, so the list of the decoders' headers is written here.
list(TRANSFORM PIGGY_CODECS REPLACE ".+" "#include \"decode/\\0/\\0.h\"\n" OUTPUT_VARIABLE includes)
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/all_decoders.h CONTENT "${includes}")
