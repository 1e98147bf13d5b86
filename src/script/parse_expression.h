// The part of the parser that reads expressions and assignments.
#pragma once

#include <optional>

#include "script/lexer.h"

namespace piggy::script {

Expression parse_expression(Lexer& lexer);
Expression parse_in_parentheses(Lexer& lexer);
Fill parse_fill(Lexer& lexer);

// Each of these reads nothing if something else comes next.
std::optional<Assignment> accept_assignment(Lexer& lexer);
std::optional<Assertion> accept_assertion(Lexer& lexer);

// The `;` or `,` after an assignment.
void expect_separator(Lexer& lexer);

}  // namespace piggy::script
