// ld's command line has its own grammar. A long option takes one dash or two, may be cut short, and
// has its value after "=" or in the next word; a one-letter option has it joined or in the next.
#include "link/options/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/file.h"
#include "base/text.h"
#include "link/options/option_table.h"

namespace piggy::link {
namespace {

constexpr int kMaxFileNesting = 64;
constexpr size_t kMaxFiles = 4096;

// Words as a shell would split them: blanks separate, quotes join, and a backslash escapes.
std::vector<std::string> split_words(std::string_view text) {
  text = without_byte_order_mark(text);
  if (text.find('\0') != std::string_view::npos) {
    throw UsageError("this file of options is not text", "save it as UTF-8");
  }
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw UsageError(fmt::format("a {} is never closed", quote));
  return words;
}

void expand_files(std::span<const std::string> words, std::vector<std::string>& out, int depth,
                  std::vector<std::string>& files) {
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      out.push_back(word);
      continue;
    }
    files.push_back(word.substr(1));
    if (depth == kMaxFileNesting || files.size() > kMaxFiles) {
      throw UsageError(fmt::format("{}: files of options name each other without end", word));
    }
    const FileContent content = read_file(word.substr(1));
    expand_files(within(word, [&] { return split_words(content.bytes().text()); }), out, depth + 1,
                 files);
  }
}

std::vector<std::string_view> names_of(const OptionEntry& entry) {
  std::vector<std::string_view> names;
  for (std::string_view rest = entry.names; !rest.empty();) {
    names.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(rest.size(), names.back().size() + 1));
  }
  return names;
}

struct Spelled {
  const OptionEntry* entry = nullptr;
  std::optional<std::string> value = {};
};

class Matcher {
 public:
  Matcher() {
    for (const OptionEntry& entry : option_table()) {
      for (const std::string_view name : names_of(entry)) spellings_.emplace_back(name, &entry);
    }
  }

  Spelled match(const std::string& word) const {
    const bool two_dashes = word.starts_with("--");
    const std::string_view body = std::string_view(word).substr(two_dashes ? 2 : 1);
    const std::string_view name = body.substr(0, body.find('='));
    std::optional<std::string> value;
    if (name.size() < body.size()) value = body.substr(name.size() + 1);

    // -omagic names the output "magic".
    const bool may_be_long = name.size() > 1 && (two_dashes || !name.starts_with('o'));
    if (const OptionEntry* entry = may_be_long ? exactly(name) : nullptr) return {entry, value};
    if (const OptionEntry* entry = two_dashes ? nullptr : exactly(body.substr(0, 1))) {
      if (body.size() == 1) return {entry};
      if (entry->needs_value()) return {entry, std::string(body.substr(1))};
    }
    if (const OptionEntry* entry = may_be_long ? abbreviated(name) : nullptr) return {entry, value};
    throw UsageError(fmt::format("{} is not an option of the linker", word),
                     "piggy link --help lists the options");
  }

 private:
  const OptionEntry* exactly(std::string_view name) const {
    const auto found = std::find_if(spellings_.begin(), spellings_.end(),
                                    [&](const auto& each) { return each.first == name; });
    return found == spellings_.end() ? nullptr : found->second;
  }

  const OptionEntry* abbreviated(std::string_view start) const {
    const std::pair<std::string_view, const OptionEntry*>* found = nullptr;
    for (const auto& each : spellings_) {
      if (!each.first.starts_with(start)) continue;
      if (found != nullptr && found->second != each.second) {
        throw UsageError(
            fmt::format("--{} could be --{} or --{}", start, found->first, each.first));
      }
      found = &each;
    }
    return found != nullptr ? found->second : nullptr;
  }

  std::vector<std::pair<std::string_view, const OptionEntry*>> spellings_;
};

void check_overlay_options(const overlay::Options& options) {
  if (!options.automatic && !options.wiped.empty()) {
    throw UsageError("--overlay-wipe needs --overlay-manager",
                     "add that, or call piggy_overlay_wipe");
  }
  if (!options.automatic && (!options.profiles.empty() || options.base)) {
    throw UsageError(
        fmt::format("--overlay-{} needs --overlay-manager", options.base ? "base" : "profile"),
        "add that, or --overlay-split");
  }
  if (options.split_script && !options.split)
    throw UsageError("--overlay-script needs --overlay-split");
  if (options.base && options.split) {
    throw UsageError("--overlay-base cannot go with --overlay-split, which chooses the base");
  }
}

bool has_overlay_options(const overlay::Options& options) {
  return options.automatic || options.compress_overlays || options.compress_data;
}

void check_partial_link(const Options& options) {
  const std::pair<bool, const char*> finals[] = {
      {options.position_independent, "-pie"},
      {options.folding != Folding::none, "--icf"},
      {options.import_library.has_value(), "--out-implib"},
      {has_overlay_options(options.overlays), "the overlay manager"}};
  for (const auto& [is_given, name] : finals) {
    if (is_given) {
      throw UsageError(fmt::format("-r cannot go with {}", name), "leave that to the final link");
    }
  }
}

void check_together(const Options& options) {
  if (options.relocatable) check_partial_link(options);
  if (options.emit_relocations && options.strip == Strip::all) {
    throw UsageError("--emit-relocs needs the symbols that -s removes", "use -S instead of -s");
  }
  if (options.old_import_library && !options.imports_only_gateways) {
    throw UsageError("--in-implib needs --cmse-implib");
  }
  check_overlay_options(options.overlays);
}

// What one option means for the others.
Options with_implications(Options options) {
  options.arm.pic_veneers |= options.position_independent;
  if (options.position_independent && options.dynamic_linker && !options.unsupported) {
    options.unsupported.emplace("-dynamic-linker: dynamic linking is not supported",
                                "add --no-dynamic-linker if the program relocates itself, or link "
                                "with -static -no-pie");
  }
  // An object is of no use without its global symbols.
  if (options.relocatable && options.strip == Strip::all) {
    options.strip = Strip::debug;
    options.discard_locals = DiscardLocals::all;
  }
  return options;
}

using Words = std::vector<std::string>;

// Takes one word, and the next if that is its value.
void take_word(Words::const_iterator& next, Words::const_iterator end, const Matcher& matcher,
               OptionState& state) {
  const std::string& word = *next++;
  if (!word.starts_with('-')) return state.add_input(InputArgument::Kind::file, word);
  Spelled match = matcher.match(word);
  const OptionEntry& entry = *match.entry;
  if (is_piggys_own(entry) && !state.options.own_option) state.options.own_option = word;
  within(word, [&] {
    if (match.value && entry.value.empty()) throw UsageError("this option takes no value");
    if (!match.value && entry.needs_value()) {
      if (next == end) throw UsageError(fmt::format("{} must follow", entry.value));
      match.value = *next++;
    }
    if (!entry.refusal.empty()) {
      throw Unsupported(fmt::format("{} not supported", entry.refusal), std::string(entry.help));
    }
    entry.apply(state, match.value.value_or(""));
  });
}

}  // namespace

Options parse_options(std::span<const std::string> words, Diagnostics& diagnostics) {
  Words all;
  OptionState state{.diagnostics = diagnostics};
  expand_files(words, all, 0, state.options.option_files);

  // A link that is for another linker may have options that only that one knows.
  std::optional<UsageError> mistake;
  const Matcher matcher;
  for (auto next = all.cbegin(); next != all.cend();) {
    try {
      take_word(next, all.cend(), matcher, state);
    } catch (const Unsupported& error) {
      if (!state.options.unsupported) state.options.unsupported = error;
    } catch (const UsageError& error) {
      if (!mistake) mistake = error;
    }
  }
  for (; state.open_groups > 0; --state.open_groups)
    state.add_input(InputArgument::Kind::end_group);
  Options options = with_implications(std::move(state.options));
  if (options.unsupported) return options;
  if (mistake) throw UsageError(*mistake);
  check_together(options);
  return options;
}

std::string describe_options() {
  constexpr size_t kColumn = 30;
  std::string text;
  for (const OptionEntry& entry : option_table()) {
    if (entry.help.empty() || !entry.refusal.empty()) continue;
    std::string usage;
    for (const std::string_view name : names_of(entry)) {
      const bool one_dash = name.size() <= 2 || std::isupper(name[0]) != 0;
      usage += fmt::format("{}{}{}", usage.empty() ? "" : ", ", one_dash ? "-" : "--", name);
    }
    if (entry.needs_value()) {
      usage += fmt::format(" {}", entry.value);
    } else if (!entry.value.empty()) {
      usage += fmt::format("[={}", entry.value.substr(1));
    }
    text += fmt::format("  {:{}} {}\n", usage, kColumn, entry.help);
  }
  return text;
}

}  // namespace piggy::link
