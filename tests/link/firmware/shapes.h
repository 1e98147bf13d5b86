// Inline code that both C++ files emit, so that the linker must choose one copy.
#pragma once

#include <cstdio>
#include <stdexcept>

struct Guard {
  const char* name;
  ~Guard() { std::printf("unwound %s\n", name); }
};

struct Shape {
  virtual ~Shape() = default;
  virtual int corners() const = 0;
};

struct Square : Shape {
  int corners() const override { return 4; }
};

[[gnu::noinline]] inline int next_number() {
  static int number = 0;
  return ++number;
}

int throw_from_afar(int depth);
Shape* make_shape();
