// The files of one command, replaced together.
#pragma once

#include <vector>

#include "cli/zimage_step.h"

namespace piggy::cli {

inline Report write_outputs(const std::vector<Output>& outputs) {
  std::vector<FileToWrite> files;
  std::vector<Product> products;
  for (const Output& output : outputs) {
    files.push_back({output.product.path, {{0, output.bytes}}});
    products.push_back(output.product);
  }
  write_files(files);
  return report_of(products);
}

}  // namespace piggy::cli
