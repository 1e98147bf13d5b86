// A fixture for tests that run piggy as a user does, beside a small real kernel.
#pragma once

#include <gmock/gmock.h>

#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::test {

using testing::HasSubstr;
using testing::Not;

class Shell : public testing::Test, public Scratch {
 protected:
  // `piece` is the start of the Image, for where the content hardly matters.
  Shell() {
    must("ln -s '" + kernel_path("small/vmlinux") + "' vmlinux && ln -s '" +
         kernel_path("small.Image") + "' Image && head -c 100001 Image >piece");
  }

  // What a command says on standard error, given that it ends with `status`.
  std::string said(int status, const std::string& command) const {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, status) << command << "\n" << outcome.err;
    return outcome.err;
  }
};

}  // namespace piggy::test
