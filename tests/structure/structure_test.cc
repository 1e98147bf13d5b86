// The project has the shape that tests/structure/check asks for, and that script can say no.
#include <gtest/gtest.h>

#include "support/scratch.h"

namespace piggy::test {
namespace {

class Structure : public testing::Test, public Scratch {
 protected:
  Structure() { must("git init -q && echo /build/ >.gitignore"); }

  std::string faults_in(const std::string& root) const {
    const Outcome outcome = run(R"("$SOURCE"/tests/structure/check )" + root);
    EXPECT_EQ(outcome.status, outcome.out.empty() ? 0 : 1) << outcome.err;
    return outcome.out;
  }

  bool may_include(const std::string& file, const std::string& header) const {
    must("rm -rf src target");
    write("src/" + header, "");
    write(file, "#include \"" + header + "\"\n");
    return faults_in(".").empty();
  }
};

TEST_F(Structure, OfTheProjectIsSound) { EXPECT_EQ(faults_in(R"("$SOURCE")"), ""); }

TEST_F(Structure, AllowsAFolderThirtyFiles) {
  must("mkdir docs build && touch docs/{1..30} build/{1..31}");
  EXPECT_EQ(faults_in("."), "");
  must("touch docs/31");
  EXPECT_EQ(faults_in("."), "docs: holds 31 files, more than 30\n");
}

TEST_F(Structure, AllowsIncludesToPointOnlyDown) {
  EXPECT_TRUE(may_include("src/cli/a.cc", "base/b.h"));
  EXPECT_FALSE(may_include("src/job/a.cc", "cli/b.h"));
  EXPECT_FALSE(may_include("src/image/fit/a.h", "link/b.h"));
  EXPECT_FALSE(may_include("src/script/a.cc", "elf/b.h"));
  EXPECT_FALSE(may_include("target/stub/a.cc", "base/b.h"));
  EXPECT_TRUE(may_include("src/link/a.cc", "link/map/b.h"));
  EXPECT_FALSE(may_include("src/link/map/a.cc", "link/b.h"));
  EXPECT_FALSE(may_include("src/link/layout/place/a.cc", "link/layout/b.h"));
  EXPECT_FALSE(may_include("src/link/unknown/a.cc", "base/b.h"));
}

}  // namespace
}  // namespace piggy::test
