// The one error type, and the warnings and notes that share its shape.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace piggy {

enum class Severity { note, warning, error };

// What went wrong, the evidence a line at a time, and the way out.
struct Diagnostic {
  Severity severity = Severity::error;
  std::string message;
  std::vector<std::string> details = {};
  std::string help = {};
};

// Bad input or a failed check. Library code throws it; only the command line prints and exits.
class Error : public std::exception {
 public:
  explicit Error(std::string message, std::string help = {}, std::vector<std::string> details = {});

  const char* what() const noexcept override { return diagnostic_.message.c_str(); }
  const Diagnostic& diagnostic() const { return diagnostic_; }

  // Prefixes the message with the file, or the part of one, that the error was found in.
  void found_in(std::string_view place);

 private:
  Diagnostic diagnostic_;
};

// Options that contradict each other or leave something out.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Input past one of the stated limits. It ends the work even where damage would only be recorded.
class OverLimit : public Error {
 public:
  using Error::Error;
};

// Sound input that piggy has no support for, and that the tool which it stands in for may have.
class Unsupported : public Error {
 public:
  using Error::Error;
};

// Runs `work`, and names `place` in any error that it throws.
template <class Work>
auto within(std::string_view place, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (Error& error) {
    error.found_in(place);
    throw;
  }
}

// Collects what the user should hear without stopping the work.
class Diagnostics {
 public:
  void add(Diagnostic diagnostic);
  void note(std::string message, std::string help = {});
  void warn(std::string message, std::string help = {});

  const std::vector<Diagnostic>& all() const { return all_; }
  bool has_errors() const;

 private:
  std::vector<Diagnostic> all_;
};

// The text of a diagnostic as it is printed, without colour. Control characters are escaped.
std::string to_string(const Diagnostic& diagnostic);
std::string_view to_string(Severity severity);

}  // namespace piggy
