// memcpy and its kin, which the compiler calls even in freestanding code. They make no unaligned
// access, so they are safe on ARMv5 and while the MMU is off.
#include <stddef.h>
#include <stdint.h>

namespace {

using Word [[gnu::may_alias]] = uintptr_t;
constexpr size_t kWordSize = sizeof(Word);
constexpr size_t kBurstWords = 8;
constexpr size_t kBurstSize = kBurstWords * kWordSize;

size_t misalignment(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) % kWordSize;
}

// Stops clang from working out a loop's pointers afresh in each round, from a counter.
template <class Source>
[[gnu::always_inline]] inline void keep_stepping(uint8_t*& to, const Source*& from) {
  asm("" : "+r"(to), "+r"(from));
}

// Loads all before it stores any, so the two may overlap.
[[gnu::always_inline]] inline void copy_burst(uint8_t* to, const uint8_t* from) {
#ifdef __arm__
  asm volatile("ldm %1, {r3-r10}\n\tstm %0, {r3-r10}"
               :
               : "r"(to), "r"(from)
               : "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "memory");
#else
  Word words[kBurstWords];
#pragma unroll
  for (size_t i = 0; i < kBurstWords; ++i) words[i] = reinterpret_cast<const Word*>(from)[i];
#pragma unroll
  for (size_t i = 0; i < kBurstWords; ++i) reinterpret_cast<Word*>(to)[i] = words[i];
#endif
}

// Copies one or more bursts in rising order, and moves the pointers past them. On ARM the bursts
// leave a compiler too few registers for a tight loop.
[[gnu::always_inline]] inline void copy_bursts(uint8_t*& to, const uint8_t*& from, size_t size) {
  const uint8_t* const end = to + size;
#ifdef __arm__
  asm volatile("1: ldm %1!, {r3-r10}\n\tstm %0!, {r3-r10}\n\tcmp %0, %2\n\tbne 1b"
               : "+r"(to), "+r"(from)
               : "r"(end)
               : "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "cc", "memory");
#else
  for (; to != end; to += kBurstSize, from += kBurstSize) {
    keep_stepping(to, from);
    copy_burst(to, from);
  }
#endif
}

void copy_upwards(uint8_t* to, const uint8_t* from, size_t size) {
  for (; size != 0 && misalignment(to) != 0; --size) *to++ = *from++;
  const size_t skew = misalignment(from);
  if (skew == 0) {
    if (size >= kBurstSize) copy_bursts(to, from, size - size % kBurstSize);
    for (size %= kBurstSize; size >= kWordSize;
         size -= kWordSize, to += kWordSize, from += kWordSize) {
      *reinterpret_cast<Word*>(to) = *reinterpret_cast<const Word*>(from);
    }
  } else if (size >= 2 * kWordSize) {
    // Each output word joins the end of one aligned input word to the start of the next.
    const auto* words = reinterpret_cast<const Word*>(from - skew);
    Word low = *words++;
    const size_t joined = size - size % kWordSize - kWordSize;
    for (const uint8_t* const end = to + joined; to != end; to += kWordSize) {
      const Word high = *words++;
      *reinterpret_cast<Word*>(to) = low >> 8 * skew | high << 8 * (kWordSize - skew);
      low = high;
      keep_stepping(to, words);
    }
    from += joined;
    size -= joined;
  }
  for (; size != 0; --size) *to++ = *from++;
}

void copy_downwards(uint8_t* to, const uint8_t* from, size_t size) {
  if (misalignment(to) == misalignment(from)) {
    for (; size != 0 && misalignment(to + size) != 0; --size) to[size - 1] = from[size - 1];
    for (; size >= kBurstSize; size -= kBurstSize) {
      copy_burst(to + size - kBurstSize, from + size - kBurstSize);
    }
  }
  for (; size != 0; --size) to[size - 1] = from[size - 1];
}

}  // namespace

extern "C" {

void* memcpy(void* to, const void* from, size_t size) {
  copy_upwards(static_cast<uint8_t*>(to), static_cast<const uint8_t*>(from), size);
  return to;
}

void* memmove(void* to, const void* from, size_t size) {
  if (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) >= size) {
    return memcpy(to, from, size);
  }
  copy_downwards(static_cast<uint8_t*>(to), static_cast<const uint8_t*>(from), size);
  return to;
}

void* memset(void* start, int value, size_t size) {
  auto* to = static_cast<uint8_t*>(start);
  const auto byte = static_cast<uint8_t>(value);
  const Word word = UINTPTR_MAX / 0xff * byte;
  for (; size != 0 && misalignment(to) != 0; --size) *to++ = byte;
  for (; size >= kBurstSize; size -= kBurstSize, to += kBurstSize) {
#pragma unroll
    for (size_t i = 0; i < kBurstWords; ++i) reinterpret_cast<Word*>(to)[i] = word;
  }
  for (; size != 0; --size) *to++ = byte;
  return start;
}

int memcmp(const void* left, const void* right, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const int difference =
        static_cast<const uint8_t*>(left)[i] - static_cast<const uint8_t*>(right)[i];
    if (difference != 0) return difference;
  }
  return 0;
}

}  // extern "C"
