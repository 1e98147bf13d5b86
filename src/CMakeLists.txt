piggy_module(base LINKS fmt::fmt Threads::Threads)

piggy_module(compress
  LINKS piggy_base lib::deflate lib::lzma lib::lz4 lib::zstd $<$<BOOL:${PIGGY_LZO}>:lib::lzo2>)
target_compile_definitions(piggy_compress PRIVATE PIGGY_LZO=$<BOOL:${PIGGY_LZO}>)
