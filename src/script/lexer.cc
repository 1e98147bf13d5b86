#include "script/lexer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/limits.h"
#include "script/parser.h"

namespace piggy::script {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
constexpr std::string_view kBlanks = " \t\r\n\f\v\x1a";

bool is_part_of(Word kind, char c) {
  if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) return true;
  const auto one_of = [c](std::string_view set) { return set.find(c) != set.npos; };
  const bool beyond_ascii = static_cast<uint8_t>(c) >= 0x80;
  switch (kind) {
    case Word::symbol: return one_of("_.$\\");
    case Word::name: return one_of("_.$\\/~-+[]");
    case Word::section: return one_of("_.$\\/~-+[]:");
    case Word::path: return one_of("_.$\\/~-+[]:=@") || beyond_ascii;
    case Word::pattern: return one_of("_.$\\/~-+[]:=@,?*^!") || beyond_ascii;
  }
  return false;
}

size_t word_size(Word kind, std::string_view text) {
  size_t size = 0;
  for (; size < text.size() && is_part_of(kind, text[size]); ++size) {
    const std::string_view rest = text.substr(size);
    if (rest.starts_with(kNoBreakSpace)) break;
    if (kind != Word::pattern && rest.starts_with("/*")) break;
    // `size+=4` assigns to `size`.
    if (kind == Word::name &&
        (rest.starts_with("+=") || rest.starts_with("-=") || rest.starts_with("/="))) {
      break;
    }
  }
  if (kind == Word::section && size > 0 && text[size - 1] == ':') --size;
  return size;
}

bool is_readable(const std::string& path) { return access(path.c_str(), R_OK) == 0; }

}  // namespace

void Lexer::push(Source source) {
  if (source.text.starts_with("\xff\xfe") || source.text.starts_with("\xfe\xff")) {
    throw Error(source.name + ": the script is in UTF-16", "save it as UTF-8");
  }
  if (source.text.size() >= kMaxFileSize) throw Error(source.name + ": the script is too large");
  if (source.text.starts_with(kByteOrderMark)) source.text.erase(0, kByteOrderMark.size());
  for (size_t at = source.text.find('\n'); at != std::string::npos;
       at = source.text.find('\n', at + 1)) {
    source.line_ends.push_back(at);
  }
  script_.sources.push_back(std::make_shared<const Source>(std::move(source)));
  open_.push_back({script_.sources.back().get(), 0});
}

void Lexer::push_file(const Name& path) {
  if (open_.size() > kMaxNesting) {
    fail_at(path.location, fmt::format("INCLUDE is nested more than {} deep", kMaxNesting),
            "look for a script that includes itself");
  }
  std::vector<std::string> candidates = {path.text};
  if (!path.text.starts_with('/')) {
    for (const std::string& folder : folders_) candidates.push_back(folder + '/' + path.text);
    for (const std::string& folder : script_.search_folders) {
      candidates.push_back(folder + '/' + path.text);
    }
  }
  const auto found = std::find_if(candidates.begin(), candidates.end(), is_readable);
  if (found == candidates.end()) {
    fail_at(path.location, fmt::format("cannot find the script {}", path.text),
            "name its folder with -L");
  }
  push({*found, std::string(read_file(*found).bytes().text())});
}

bool Lexer::accept_include() {
  if (!accept_keyword("INCLUDE", Word::name)) return false;
  push_file(expect_word(Word::path, "a file name"));
  return true;
}

void Lexer::skip_blanks() {
  for (;;) {
    const Location here = open_.back();
    const std::string_view text = std::string_view(here.source->text).substr(here.offset);
    if (text.empty()) {
      if (open_.size() == 1) return;
      open_.pop_back();
    } else if (kBlanks.find(text[0]) != kBlanks.npos) {
      advance(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      advance(kNoBreakSpace.size());
    } else if (text[0] == '#') {
      advance(std::min(text.find('\n'), text.size()));
    } else if (text.starts_with("/*")) {
      const size_t end = text.find("*/", 2);
      if (end == text.npos) fail_at(here, "this comment has no end");
      advance(end + 2);
    } else if (text.starts_with("//") && (text.size() == 2 || !is_part_of(Word::path, text[2]))) {
      fail_at(here, "a linker script has no // comments", "write /* ... */");
    } else {
      return;
    }
  }
}

std::string_view Lexer::rest() {
  skip_blanks();
  return std::string_view(open_.back().source->text).substr(open_.back().offset);
}

bool Lexer::at_end() { return rest().empty(); }

Location Lexer::location() {
  skip_blanks();
  return open_.back();
}

bool Lexer::accept(std::string_view punctuation) {
  if (!sees(punctuation)) return false;
  advance(punctuation.size());
  return true;
}

void Lexer::expect(std::string_view punctuation) {
  if (!accept(punctuation)) fail_expecting(fmt::format("'{}'", punctuation));
}

std::string_view Lexer::peek(Word kind) {
  const std::string_view text = rest();
  return text.substr(0, word_size(kind, text));
}

bool Lexer::accept_keyword(std::string_view keyword, Word kind) {
  if (peek(kind) != keyword) return false;
  advance(keyword.size());
  return true;
}

std::optional<Name> Lexer::accept_word(Word kind) {
  const Location start = location();
  if (sees("\"")) {
    const std::string_view text = rest();
    const size_t end = text.find('"', 1);
    if (end == text.npos) fail_at(start, "this quote is not closed");
    advance(end + 1);
    return Name{std::string(text.substr(1, end - 1)), start};
  }
  const std::string_view word = peek(kind);
  if (word.empty()) return std::nullopt;
  advance(word.size());
  return Name{std::string(word), start};
}

Name Lexer::expect_word(Word kind, std::string_view what) {
  std::optional<Name> word = accept_word(kind);
  if (!word) fail_expecting(what);
  return std::move(*word);
}

void Lexer::warn(Location location, const std::string& message, std::string help) {
  script_.warnings.push_back(diagnose(Severity::warning, location, message, std::move(help)));
}

void Lexer::fail_expecting(std::string_view what, std::string help) {
  std::string_view found = peek(Word::symbol);
  if (found.empty()) {
    const bool is_ascii = at_end() || static_cast<uint8_t>(rest()[0]) < 0x80;
    found = is_ascii ? rest().substr(0, 1) : peek(Word::path);
  }
  fail_at(location(),
          at_end() ? fmt::format("expected {}, but the script ends", what)
                   : fmt::format("expected {}, found '{}'", what, found.substr(0, 40)),
          std::move(help));
}

}  // namespace piggy::script
