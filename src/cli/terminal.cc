#include "cli/terminal.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "base/process.h"
#include "base/thread.h"

namespace piggy::cli {
namespace {

using namespace std::chrono_literals;

bool on_terminal() { return isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb"; }

// Colours the word before the colon, on the line that starts at `start`.
void colour_label(std::string& text, size_t start, int colour) {
  text.insert(text.find(':', start), "\033[0m");
  text.insert(start, fmt::format("\033[1;{}m", colour));
}

void paint(const std::stop_token& stop, const std::string& label, const std::atomic<size_t>& done,
           size_t total) {
  constexpr size_t kWidth = 24;
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  bool shown = false;
  while (
      !sleeper.wait_for(lock, stop, shown ? 100ms : 700ms, [&] { return stop.stop_requested(); })) {
    const size_t percent = std::min<size_t>(100, 100 * done / std::max<size_t>(total, 1));
    const std::string line = fmt::format("\r{} [{:{}}] {:3}% {} s\033[K", label,
                                         std::string(percent * kWidth / 100, '#'), kWidth, percent,
                                         (std::chrono::steady_clock::now() - start) / 1s);
    std::fputs(line.c_str(), stderr);
    shown = true;
  }
  if (shown) std::fputs("\r\033[K", stderr);
}

}  // namespace

bool is_standard_output(const std::string& path) {
  struct stat file {};
  struct stat output {};
  return path == "-" || (stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
                         file.st_dev == output.st_dev && file.st_ino == output.st_ino &&
                         (!S_ISCHR(file.st_mode) || isatty(STDOUT_FILENO) != 0));
}

void print(const Diagnostic& diagnostic) {
  std::string text = to_string(diagnostic);
  if (on_terminal() && environment_variable("NO_COLOR").empty()) {
    constexpr int kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36;
    if (!diagnostic.help.empty()) colour_label(text, text.rfind("\nhelp:") + 1, kGreen);
    colour_label(text, 0,
                 diagnostic.severity == Severity::error     ? kRed
                 : diagnostic.severity == Severity::warning ? kYellow
                                                            : kCyan);
  }
  std::fputs(text.c_str(), stderr);
}

job::Counter show_progress(std::string_view label, size_t total) {
  if (!on_terminal()) return [](size_t) {};
  struct Progress {
    std::atomic<size_t> done = 0;
    std::jthread painter;
  };
  const auto progress = std::make_shared<Progress>();
  progress->painter =
      thread_if_possible([&done = progress->done, label = std::string(label),
                          total](const std::stop_token& stop) { paint(stop, label, done, total); });
  return [progress](size_t more) { progress->done += more; };
}

}  // namespace piggy::cli
