// Cuts script text into tokens.
//
// What a character means depends on where it stands: `*` multiplies in an expression and matches
// in a pattern, and `-` may be part of a section's name. So there is no token stream. The parser
// says which kind of word it expects, and the lexer reads it from the current place.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "script/script.h"

namespace piggy::script {

enum class Word {
  symbol,   // in an expression; also numbers and keywords
  name,     // of a region, a segment, a format, or a symbol being assigned
  section,  // of an output section
  path,
  pattern,
};

class Lexer {
 public:
  Lexer(Script& script, std::span<const std::string> folders)
      : script_(script), folders_(folders) {}

  // Reading goes on in the new text, and comes back when that ends.
  void push(Source source);
  void push_file(const Name& path);
  // Reads the `INCLUDE file` that may come next.
  bool accept_include();

  bool at_end();
  Location location();

  // The text from the next token to the end of its file.
  std::string_view rest();
  void advance(size_t count) { open_.back().offset += count; }

  bool sees(std::string_view punctuation) { return rest().starts_with(punctuation); }
  bool accept(std::string_view punctuation);
  void expect(std::string_view punctuation);

  // Empty if no such word comes next, or if it is in quotes.
  std::string_view peek(Word kind);
  bool accept_keyword(std::string_view keyword, Word kind = Word::symbol);
  // The value that a table gives for the next word.
  template <class T, size_t kCount>
  std::optional<T> accept_one_of(const std::pair<std::string_view, T> (&table)[kCount],
                                 Word kind = Word::symbol) {
    for (const auto& [keyword, value] : table) {
      if (accept_keyword(keyword, kind)) return value;
    }
    return std::nullopt;
  }
  std::optional<Name> accept_word(Word kind);
  // `what` completes "expected ...".
  Name expect_word(Word kind, std::string_view what);

  // For looking further ahead than one token.
  using Mark = std::vector<Location>;
  Mark mark() const { return open_; }
  void go_back(Mark mark) { open_ = std::move(mark); }

  const Script& script() const { return script_; }
  void warn(Location location, const std::string& message, std::string help = {});
  [[noreturn]] void fail_expecting(std::string_view what, std::string help = {});

 private:
  void skip_blanks();

  Script& script_;
  std::span<const std::string> folders_;
  std::vector<Location> open_;  // the place in each file, the innermost last
};

}  // namespace piggy::script
