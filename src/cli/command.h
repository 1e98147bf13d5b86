// A command reads its options into a request, hands that to a job, and returns what there is to say
// of the result. main prints that, and chooses the exit status.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "cli/options.h"
#include "cli/report.h"
#include "job/workers.h"

namespace piggy::cli {

class CommandLine;

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  // An error among the diagnostics makes the exit status 1, and the report is still printed.
  Report (*run)(CommandLine&, Diagnostics&) = nullptr;
};

// Thrown for --help and --version, whose text takes the place of any work.
struct Answer {
  std::string text;
};

class CommandLine {
 public:
  CommandLine(std::vector<Command> commands, int argc, char** argv)
      : commands_(std::move(commands)), argc_(argc), argv_(argv) {}

  // The one that the first word names.
  const Command& command() const;

  // Stores the value of each option in its field; --json and --threads come with every command.
  // Throws if an output would cost an input or another output.
  void read(const Options& options);

  // These are known after read().
  const job::Workers& workers() const { return workers_; }
  bool wants_json() const { return wants_json_; }
  // An output goes there, so the report must keep out of it.
  bool takes_standard_output() const { return takes_standard_output_; }

 private:
  // The words that each of the options is given.
  std::vector<std::vector<std::string>> split(const Options& options) const;

  std::vector<Command> commands_;
  int argc_;
  char** argv_;
  job::Workers workers_;
  bool wants_json_ = false;
  bool takes_standard_output_ = false;
};

}  // namespace piggy::cli
