// Where a model lies in the workspace, and what its entries hold, for C++ and assembly alike.
//
//   head tables | context map | other tables | target map | lists
//               ^ the model's address
//
// A table is 64 roots, and is named by its distance from the model's address in tables. A root
// leads to a list of entries, in which a long code's further bits are the index. Lists are in the
// order of their codes' lengths, so the entries that are used most share few cache lines.
#pragma once

#define ARMZ_TABLE_SHIFT 9
#define ARMZ_HEAD_TABLES 64 /* they are -64 to -1 */
#define ARMZ_FIRST_DISTANCE_TABLE 8
#define ARMZ_FIRST_LOW_TABLE 16
#define ARMZ_FIRST_MIDDLE_TABLE 48
#define ARMZ_FIRST_TARGET_TABLE 64
#define ARMZ_CALLEE_TABLE 72
#define ARMZ_PAGE_TABLE 73
#define ARMZ_TARGET_MAP (74 << ARMZ_TABLE_SHIFT) /* a table for each top byte; again for copies */

// A head's entry. Bits 0 to 5 are the next head table. Bits 6 to 11 are a literal's low table, or
// one of these.
#define ARMZ_NEW_COPY 0  /* bits 12 to 19: the distance table; 24 to 31: the length */
#define ARMZ_LAST_COPY 1 /* the length likewise */
#define ARMZ_ZEROS 2     /* the length likewise */
#define ARMZ_ESCAPE 3    /* bits 0 to 5: the low table; the middle field: its table */
#define ARMZ_LINKED 4    /* a key with a target */
// Above them is a literal's unit, turned so that its low field would be bits 0 to 11. A record has
// these instead, and the mantissa of its difference in the top two bits.
#define ARMZ_RECORD_BASE_SHIFT 12
#define ARMZ_RECORD_WIDTH_SHIFT 17 /* of the difference, below its mantissa */
#define ARMZ_RECORD_RAW_SHIFT 22   /* how many of those bits are raw */

// A distance's entry is its least value, above a byte that counts its raw bits. A target's is a
// signed mantissa in the top half, that count in the low byte, and between them:
#define ARMZ_AGE_SHIFT 8 /* 4 bits */
#define ARMZ_RECENT 0x1000
#define ARMZ_SAME 0x2000
#define ARMZ_LISTED 0x4000

// A byte of the context map is a head table, plus one of these if the op has a target.
#define ARMZ_KEEPS_TARGET 0x40
#define ARMZ_JUMPS 0x80
