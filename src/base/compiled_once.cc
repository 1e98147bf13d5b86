// Library code that would otherwise be compiled with each file.
//
// Debian has no static library of fmt, and its shared one would bring the shared C++ library with
// it. This holds the one function of it that piggy calls, so other files need only its light
// header.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include <string>

template class std::basic_string<char>;

namespace {

[[gnu::used]] std::string (*const kKept)(fmt::string_view, fmt::format_args) = fmt::vformat;

}  // namespace
