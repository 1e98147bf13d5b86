// What the parts of the HTML map share.
#pragma once

#include <string>
#include <string_view>

#include "link/layout/layout.h"

namespace piggy::link {

// A name from an input as text, in an element or a quoted attribute.
std::string escaped(std::string_view text);

std::string number_cell(uint64_t number);

// The style class of a section: code, constants, data or zeros.
const char* kind_of(const OutputSection& section);

// An SVG of what is stored where, beside what runs where. Each section links to "#section-ID".
std::string draw_memory(const Layout& layout);

// The tables of what each library and each object adds.
std::string totals_part(const Inputs& inputs, const Layout& layout);

}  // namespace piggy::link
