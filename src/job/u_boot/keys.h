// Key files, for the jobs that sign a FIT and those that verify one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/fit/signature.h"
#include "image/nest/nest.h"
#include "job/files.h"

namespace piggy::job {

// The password of an encrypted key comes from MKIMAGE_SIGN_PASSWORD.
image::fit::Key read_key(const std::string& path, ByteView content);

struct KeyedTree {
  Bytes bytes;
  std::string last_node;  // the path of the last signature's key
};

// U-Boot's device tree at `path`, with the public keys of `signatures` added.
KeyedTree with_public_keys(const std::string& path,
                           const std::vector<image::fit::Signed>& signatures, bool are_required);

struct SignatureVerdict {
  std::string node;
  std::string algorithm;
  bool is_verified = false;
  std::string key_name;  // of the key that verified it, if that has one
};

using SignatureVerdicts = std::optional<std::vector<SignatureVerdict>>;

// Verifies the FIT that `root` is with a key, a certificate or U-Boot's tree. A failure is an error
// among the diagnostics. Returns nothing if no key is named, or if `root` is no FIT.
SignatureVerdicts verify_signatures(const image::Part& root, const InputFile& key,
                                    Diagnostics& diagnostics);

}  // namespace piggy::job
