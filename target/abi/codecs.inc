// The table of codecs, in the order in which help lists them. C++ includes it, with its own meaning
// for a row; cmake/codecs.cmake and tools/codec_table.py read it as text.
//
//   name       of the codec, and of its files in src/compress/formats and target/decode
//   number     is stored in images, so it never changes
//   extension  of a file that holds such a stream
//   effort     ranks the encoders by their time, 0 being the quickest
//   u_boot     whether U-Boot unpacks it
//   filtered   whether a zImage gets a branch filter unless told otherwise

//              name  number  extension  effort  u_boot  filtered
PIGGY_CODEC_ROW(gzip, 1,      "gz",      2,      true,   false)
PIGGY_CODEC_ROW(lzo,  2,      "lzo",     3,      true,   false)
PIGGY_CODEC_ROW(lzma, 3,      "lzma",    7,      true,   false)
PIGGY_CODEC_ROW(xz,   4,      "xz",      6,      false,  true)
PIGGY_CODEC_ROW(lz4,  5,      "lz4",     1,      true,   false)
PIGGY_CODEC_ROW(zstd, 6,      "zst",     5,      true,   true)
PIGGY_CODEC_ROW(armz, 7,      "armz",    4,      false,  false)
PIGGY_CODEC_ROW(none, 0,      "none",    0,      true,   false)

#undef PIGGY_CODEC_ROW
