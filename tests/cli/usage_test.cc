#include "cli/shell.h"

namespace piggy::test {
namespace {

using Usage = Shell;

TEST_F(Usage, MistakesExitWithTwoAndSayWhatToDo) {
  EXPECT_THAT(said(2, "piggy"), HasSubstr("the commands are build, link"));
  EXPECT_THAT(said(2, "piggy bulid"), HasSubstr("\"bulid\" is not a command"));
  EXPECT_THAT(said(2, "piggy flat vmlinux"), HasSubstr("--output is required"));
  EXPECT_THAT(said(2, "piggy flat vmlinux -o a --fast"), HasSubstr("--fast"));
  EXPECT_THAT(said(2, "piggy zimage vmlinux -o a --codec rar"), HasSubstr("choose from gzip"));
  EXPECT_THAT(said(2, "piggy zimage vmlinux -o a --filter --no-filter"), HasSubstr("excludes"));
  EXPECT_THAT(must("piggy --version"), testing::StartsWith("piggy 0."));
}

TEST_F(Usage, TheManualHasEveryOption) {
  EXPECT_EQ(must(R"(
    for command in build flat compress zimage uimage; do piggy $command --help; done |
      grep -oE -- '--[a-z-]+' | sort -u | while read -r option; do
        grep -qE -- "$option\b" "$SOURCE/docs/commands.md" || echo "$option"
      done)"),
            "");
}

TEST_F(Usage, ReportsInJsonOnSuccessAndFailure) {
  write("show.py", R"(import json, sys
report = json.load(sys.stdin)
print(report["version"], report["ok"], [ascii(each["name"]) for each in report.get("outputs", [])],
      [each["severity"] for each in report["diagnostics"]]))");
  EXPECT_EQ(must(R"(piggy uimage piece -o u -n $'"\e\xff' --json | python3 show.py)"),
            R"(1 True ['\'"\\x1b\\ufffd\''] ['note'])"
            "\n");
  EXPECT_EQ(run("piggy flat piece -o u --json | python3 show.py").out, "1 False [] ['error']\n");
  EXPECT_THAT(must(R"(piggy uimage piece -o u -n $'\e[2J')"), HasSubstr("\\x1b[2J"));
}

TEST_F(Usage, ColourAndProgressAreForTerminalsOnly) {
  const std::string terminal = "TERM=xterm script -qc ";
  const std::string mistake = "'piggy flat piece -o u' /dev/null";
  EXPECT_THAT(run("NO_COLOR= " + terminal + mistake).out, HasSubstr("\033[1;31merror\033[0m:"));
  EXPECT_THAT(run("NO_COLOR=1 " + terminal + mistake).out, testing::StartsWith("error: piece"));
  EXPECT_THAT(said(1, "piggy flat piece -o u"), Not(HasSubstr("\033")));
  EXPECT_THAT(run(terminal + "'piggy flat vmlinux -o -' /dev/null").out, HasSubstr("a terminal"));
  // Stopping the process makes the work take long on any machine.
  write("slow",
        "piggy compress Image -o a --codec lzma & sleep .2; kill -STOP $!; sleep .8; "
        "kill -CONT $!; wait");
  EXPECT_THAT(run(terminal + "'bash slow' /dev/null").out, HasSubstr("\rlzma ["));
}

}  // namespace
}  // namespace piggy::test
