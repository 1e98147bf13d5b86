#include "shapes.h"

int made_at_start = next_number();

int throw_from_afar(int depth) {
  const Guard guard{depth == 0 ? "inner" : "outer"};
  if (depth == 0) throw std::out_of_range("too deep");
  return throw_from_afar(depth - 1) + 1;
}

Shape* make_shape() { return new Square; }
