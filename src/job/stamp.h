// What a step of `build` was made from, so that the next run can tell whether to make it again.
//
// A stamp holds digests of the step's outputs too. So it is never trusted over the files: whatever
// a killed run leaves behind either matches or is made again.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job/given.h"

namespace piggy::job {

struct Stamp {
  std::string program;
  std::string input;
  std::map<std::string, std::string> options;
  std::vector<std::string> outputs;
};

std::string digest_of(ByteView bytes);

// The version and a digest of the running program, so that other stubs count as another version.
std::string program_identity();

// A file counts by its content, not its name.
std::map<std::string, std::string> record_options(const Given& settings);

std::string to_string(const Stamp& stamp);
// Nothing for a stamp that is cut, damaged or of another format version.
std::optional<Stamp> parse_stamp(std::string_view text);

// How `now` differs from `before`, apart from the outputs; a phrase for each difference.
std::vector<std::string> differences(const Stamp& before, const Stamp& now);

// Keeps other runs out of a folder, and waits for one that is in it. The system lets go of the lock
// when the process ends, however that happens.
class FolderLock {
 public:
  FolderLock(const std::string& folder, const std::function<void()>& before_waiting);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace piggy::job
