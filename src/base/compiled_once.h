// From C++20 on, libstdc++ leaves it to each file to compile the members of std::string. This is
// among the precompiled headers, and sends them all to compiled_once.cc.
#pragma once

#include <string>

extern template class std::basic_string<char>;
