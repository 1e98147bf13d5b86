// The part of the parser that reads output sections and overlays.
#pragma once

#include "script/lexer.h"

namespace piggy::script {

OutputSection parse_output_section(Lexer& lexer);
// Starts at the keyword.
Overlay parse_overlay(Lexer& lexer);

}  // namespace piggy::script
