#include "job/u_boot/dtc.h"

#include <fmt/core.h>
#include <wordexp.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include "base/process.h"

namespace piggy::job {
namespace {

std::vector<std::string> words_of(const std::string& options) {
  wordexp_t expanded{};
  if (wordexp(options.c_str(), &expanded, WRDE_NOCMD) != 0) {
    throw UsageError(fmt::format("-D: \"{}\" is not a list of options", options),
                     "close its quotes, and leave out commands and redirections");
  }
  std::vector<std::string> words(expanded.we_wordv, expanded.we_wordv + expanded.we_wordc);
  wordfree(&expanded);
  return words;
}

bool succeeds(std::vector<std::string> words) {
  if (const std::optional<bool> outcome = run_command(std::move(words))) return *outcome;
  throw Error(fmt::format("cannot run dtc: {}", std::strerror(errno)),
              "install device-tree-compiler, or make the FIT with piggy fit, which needs none");
}

// dtc says only "syntax error" for what a web page or a word processor leaves in pasted text.
std::string hint_for(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kLookAlikes[] = {
      {"\u00a0", "a no-break space"}, {"\u201c", "a curly quote"}, {"\u201d", "a curly quote"}};
  for (const auto& [bytes, name] : kLookAlikes) {
    const size_t at = text.find(bytes);
    if (at == std::string_view::npos) continue;
    return fmt::format("line {} has {}, which dtc takes only in a string or a comment",
                       std::count(text.begin(), text.begin() + at, '\n') + 1, name);
  }
  return {};
}

// dtc's make rule may leave the spaces in a name bare, so a name goes on until it is a file's.
std::vector<std::string> files_in(std::string_view rule) {
  std::vector<std::string> files;
  std::string name;
  for (const char letter : rule.substr(std::min(rule.find(": "), rule.size()))) {
    if (letter == '\\' || (name.empty() && files.empty() && std::strchr(": ", letter))) continue;
    if ((letter == ' ' || letter == '\n') && std::filesystem::is_regular_file(name)) {
      files.push_back(std::exchange(name, {}));
    } else {
      name += letter;
    }
  }
  return files;
}

}  // namespace

CompiledTree compile_tree(const std::string& path, const std::optional<std::string>& options) {
  const FileContent source = read_file(path);
  std::string_view text = source.bytes().text();
  if (text.empty()) throw Error(path + ": the file is empty");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error(path + ": the source is in UTF-16", "save it as UTF-8");
  }
  const MemoryFile output;
  const MemoryFile copy;
  const MemoryFile rule;
  std::vector<std::string> command = {"dtc", "-O", "dtb", "-d", rule.path()};
  std::string input = path.starts_with('-') ? "./" + path : path;
  // dtc stops at a byte order mark, and a pipe cannot be read twice. For these it gets a copy,
  // which has the source's name in messages and finds the files beside it.
  const bool has_mark = text.starts_with("\xef\xbb\xbf");
  if (has_mark || !std::filesystem::is_regular_file(path)) {
    std::string name = path;
    std::erase_if(name, [](char letter) { return std::strchr("\"\\\n", letter) != nullptr; });
    copy.write(ByteView(fmt::format("# 1 \"{}\"\n{}", name, text.substr(has_mark ? 3 : 0))));
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    command.insert(command.end(), {"-i", has_mark && !folder.empty() ? folder : "."});
    input = copy.path();
  }
  for (std::string& word : words_of(options.value_or("-I dts"))) command.push_back(std::move(word));
  command.insert(command.end(), {"-o", output.path(), input});
  if (!succeeds(command)) throw Error(path + ": dtc cannot compile it", hint_for(text));
  return {read_file(output.path()), files_in(read_file(rule.path()).bytes().text())};
}

}  // namespace piggy::job
