// Random programs must print the same with overlays as without.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

constexpr std::string_view kPrelude = R"(
#include <setjmp.h>
#include <stdio.h>
static unsigned trace, thrown;
static struct catcher { struct catcher* outer; int is_builtin; jmp_buf buffer; void* words[5]; } *top;
)";

// Functions of all kinds that call each other, directly and through pointers, while fuel lasts.
// Some jump out of their callers, and some catch that.
class RandomProgram {
 public:
  // Without overlays, no function names a section.
  RandomProgram(std::mt19937& random, const std::vector<std::string>& overlays)
      : random_(random), overlays_(overlays), count_(16 + below(24)) {}

  std::string text() {
    std::string declarations, table, bodies;
    for (size_t i = 0; i < count_; ++i) {
      const std::string head = fmt::format(
          "{}{} unsigned f{}(unsigned depth, unsigned x, unsigned long long y, unsigned z)",
          below(2) == 0 ? "static " : "", place(), i);
      declarations += head + ";\n";
      table += fmt::format("f{}, ", i);
      bodies += fmt::format("{} {{\n{}}}\n", head, body(i));
    }
    // Calls through pointers are then too far from the end of their section to be diverted.
    if (!overlays_.empty() && below(2) == 0) {
      bodies += place() + R"( void far(void) { __asm__(".rept 1100\nmov r8, r8\n.endr"); })";
    }
    return fmt::format(R"({}{}
unsigned (*volatile table[])(unsigned, unsigned, unsigned long long, unsigned) = {{{}}};
{} void leave(unsigned x) {{
  thrown = x;
  if (top->is_builtin) __builtin_longjmp(top->words, 1);
  longjmp(top->buffer, 1);
}}
{}int main(void) {{
  for (unsigned i = 0; i < {}; ++i) {{
    const unsigned result = table[i](4, i, i, i);
    printf("%u %u\n", result, trace);
  }}
  return 0;
}}
)",
                       kPrelude, declarations, table, place(), bodies, count_);
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  std::string place() {
    if (overlays_.empty() || below(4) == 0) return "RESIDENT";
    return "IN(" + overlays_[below(overlays_.size())] + ")";
  }

  std::string call() {
    const std::string callee =
        below(3) == 0 ? fmt::format("table[x % {}]", count_) : fmt::format("f{}", below(count_));
    return fmt::format("{}(depth - 1, x * {} + 1, y * 5 + x, z ^ x)", callee, below(1000));
  }

  std::string body(size_t number) {
    std::string text = fmt::format("  trace = trace * 31 + {};\n", number);
    if (below(3) == 0) text += fmt::format("  if (top && x % 3 == {}) leave(x);\n", below(3));
    text += fmt::format("  if (depth == 0) return x + (unsigned)(y >> 29) + z * {};\n", below(100));
    for (size_t calls = below(3); calls > 0; --calls) {
      const size_t skipped = below(5);
      text += fmt::format("  if (x % 5 != {}) x += {} >> 1;\n", skipped, call());
    }
    const std::string last = call();
    if (below(4) != 0) {
      text += fmt::format("  return {}{};\n", last, below(2) == 0 ? "" : " + z");
    } else {
      const bool is_builtin = below(2) == 0;
      text += fmt::format(
          "  struct catcher own = {{top, {:d}}};\n  top = &own;\n"
          "  const unsigned result = {} ? thrown : {};\n  top = own.outer;\n  return result;\n",
          is_builtin, is_builtin ? "__builtin_setjmp(own.words)" : "setjmp(own.buffer)", last);
    }
    return text;
  }

  std::mt19937& random_;
  const std::vector<std::string>& overlays_;
  const size_t count_;
};

class RandomOverlays : public Firmware, public testing::WithParamInterface<int> {
 protected:
  std::string one_of(const std::vector<std::string>& all) { return all[random_() % all.size()]; }
  std::string options() {
    return one_of({"", ",--gc-sections", ",--compress-overlays=lz4",
                   ",--compress-overlays=deflate,--overlay-checksum"});
  }
  void prints_the_same() {
    const std::string printed = boot();
    EXPECT_GE(std::ranges::count(printed, '\n'), 16);
    EXPECT_EQ(printed, boot_flat());
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

TEST_P(RandomOverlays, PrintTheSameAsAFlatProgram) {
  std::vector<std::vector<std::string>> windows(1 + random_() % 3);
  std::vector<std::string> overlays;
  for (auto& members : windows) {
    for (size_t left = 1 + random_() % 4; left > 0; --left) {
      members.push_back(overlays.emplace_back(fmt::format("m{}", overlays.size())));
    }
  }
  use_core(one_of(core_names()));
  use_windows(windows);
  const std::string source = RandomProgram(random_, overlays).text();
  compile(source, one_of({"-O0", "-O2 -fno-toplevel-reorder", "-Os"}));
  link("-Wl,--overlay-manager" + options());
  prints_the_same();
}

TEST_P(RandomOverlays, PrintTheSameOnceTheLinkerHasSplitThem) {
  const std::string core = one_of(core_names());
  use_core(core);
  const std::string source = RandomProgram(random_, {}).text();
  compile(source, one_of({"-O0", "-O2", "-Os"}) + " -ffunction-sections");
  // The micro:bit's RAM may not hold the library too.
  const std::string inputs = random_() % 2 == 0 || core == "m0" ? "program.o(.text*)" : "*(.text*)";
  use_paged(inputs);
  link("-Wl,--gc-sections");
  const uint32_t limit = ram_of_paged() * (45 + random_() % 45) / 100;
  const bool has_profile = random_() % 2 == 0;
  if (has_profile) boot(0, "-d exec,nochain -D profile -kernel firmware.elf");

  use_paged(inputs, random_() % 2 == 0);
  link(fmt::format("-Wl,--gc-sections,--overlay-split=.paged:{}{}{}", limit, options(),
                   has_profile ? ",--overlay-profile=profile" : ""));
  EXPECT_LE(ram_of_paged(), limit);
  prints_the_same();
}

// PIGGY_OVERLAY_SEEDS asks for a longer run.
int seeds() {
  const char* given = std::getenv("PIGGY_OVERLAY_SEEDS");
  return given != nullptr ? std::stoi(given) : 12;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomOverlays, testing::Range(0, seeds()));

}  // namespace
}  // namespace piggy::test
