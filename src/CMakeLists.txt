piggy_module(base LINKS fmt::fmt Threads::Threads)

piggy_module(compress
  LINKS piggy_base lib::deflate lib::lzma lib::lz4 lib::zstd $<$<BOOL:${PIGGY_LZO}>:lib::lzo2>)
target_compile_definitions(piggy_compress PRIVATE PIGGY_LZO=$<BOOL:${PIGGY_LZO}>)

piggy_module(elf LINKS piggy_base)

piggy_module(image LINKS piggy_elf piggy_compress piggy_stubs piggy_planner EXCLUDE image/stubs.cc)
