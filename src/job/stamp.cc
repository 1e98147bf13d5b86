#include "job/stamp.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace piggy::job {
namespace {

constexpr std::string_view kFirstLine = "piggy-stamp 1\n";
constexpr std::string_view kLastLine = "end\n";

// Removes and returns what comes before `separator`.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

}  // namespace

std::string digest_of(ByteView bytes) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(bytes.data(), bytes.size(), digest);
  return hex_of({digest, sizeof digest});
}

std::string program_identity() {
  return fmt::format("{} {}", PIGGY_VERSION, digest_of(read_file("/proc/self/exe").bytes()));
}

std::map<std::string, std::string> record_options(const Given& settings) {
  std::map<std::string, std::string> record;
  for (const Setting& setting : settings) {
    std::string& entry = record[setting.option] = setting.value;
    for (const InputFile& file : setting.files) {
      entry += fmt::format("{}sha256:{}", entry.empty() ? "" : " ", digest_of(file.bytes()));
    }
  }
  return record;
}

std::string to_string(const Stamp& stamp) {
  std::string text =
      fmt::format("{}program {}\ninput {}\n", kFirstLine, stamp.program, stamp.input);
  for (const auto& [name, value] : stamp.options)
    text += fmt::format("option {} {}\n", name, value);
  for (const std::string& digest : stamp.outputs) text += fmt::format("output {}\n", digest);
  return text.append(kLastLine);
}

std::optional<Stamp> parse_stamp(std::string_view text) {
  Stamp stamp;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take(rest, '\n');
    const std::string_view key = take(line, ' ');
    if (key == "program") stamp.program = line;
    if (key == "input") stamp.input = line;
    if (key == "output") stamp.outputs.emplace_back(line);
    if (key == "option") {
      const std::string name(take(line, ' '));
      stamp.options[name] = line;
    }
  }
  if (to_string(stamp) != text) return std::nullopt;
  return stamp;
}

std::vector<std::string> differences(const Stamp& before, const Stamp& now) {
  std::vector<std::string> found;
  if (before.program != now.program) found.emplace_back("piggy's version changed");
  if (before.input != now.input) found.emplace_back("its input changed");
  for (const auto& [name, value] : now.options) {
    const auto old = before.options.find(name);
    if (old == before.options.end()) {
      found.push_back(fmt::format("option {} was added", name));
    } else if (old->second != value) {
      found.push_back(
          value.starts_with("sha256:")
              ? fmt::format("the file of option {} changed", name)
              : fmt::format("option {} changed from {} to {}", name, old->second, value));
    }
  }
  for (const auto& [name, value] : before.options) {
    if (!now.options.contains(name)) found.push_back(fmt::format("option {} was dropped", name));
  }
  return found;
}

FolderLock::FolderLock(const std::string& folder, const std::function<void()>& before_waiting)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw Error(fmt::format("{}: cannot open the folder: {}", folder, std::strerror(errno)));
  }
  // Where the file system has no locks, the digests in the stamps still keep a mixture from
  // lasting.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    before_waiting();
    flock(descriptor_, LOCK_EX);
  }
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace piggy::job
