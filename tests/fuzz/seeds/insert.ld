SECTIONS { OVERLAY 0x4000 : NOCROSSREFS AT(0x5000) { .a { *(.first) } .b { *(.second) } } }
INSERT AFTER .text;
