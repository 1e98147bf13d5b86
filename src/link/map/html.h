// What the parts of the HTML map share.
#pragma once

#include <string>
#include <string_view>

#include "link/layout/layout.h"

namespace piggy::link {

// A name from an input as text, in an element or a quoted attribute.
std::string escaped(std::string_view text);

// The style class of a section: code, constants, data or zeros.
const char* kind_of(const OutputSection& section);

// An SVG of what is stored where, beside what runs where. Each section links to "#section-ID".
std::string draw_memory(const Layout& layout);

}  // namespace piggy::link
