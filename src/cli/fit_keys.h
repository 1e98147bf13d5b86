// Key files, for the commands that sign a FIT and those that verify one.
#pragma once

#include "cli/command.h"
#include "image/fit/signature.h"
#include "image/nest/nest.h"

namespace piggy::cli {

// The password of an encrypted key comes from MKIMAGE_SIGN_PASSWORD.
image::fit::Key read_key(const std::string& path, ByteView content);

struct KeyedTree {
  Bytes bytes;
  std::string last_node;  // the path of the last signature's key
};

// U-Boot's device tree at `path`, with the public keys of `signatures` added.
KeyedTree with_public_keys(const std::string& path,
                           const std::vector<image::fit::Signed>& signatures, bool are_required);

// --key, for `info` and `check`.
Option trusted_key_option();

// With --key, verifies the FIT that `root` is, and adds the outcome to the report.
void verify_signatures(const image::Part& root, const Arguments& arguments, Report& report,
                       Diagnostics& diagnostics);

}  // namespace piggy::cli
