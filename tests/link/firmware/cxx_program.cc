#include <map>
#include <memory>
#include <string>

#include "shapes.h"

const std::map<std::string, int> kTable = {{"one", 1}, {"two", 2}};
const Guard kStatic{"static"};
int also_made_at_start = next_number();

int main() {
  std::printf("table %d, number %d\n", kTable.at("two"), next_number());
  const std::unique_ptr<Shape> shape(make_shape());
  std::printf("corners %d, square %d\n", shape->corners(),
              dynamic_cast<Square*>(shape.get()) != nullptr);
  try {
    throw_from_afar(1);
  } catch (const std::logic_error& error) {
    std::printf("caught %s\n", error.what());
  }
  try {
    return kTable.at("three");
  } catch (const std::exception&) {
    std::puts("caught from the library");
  }
}
