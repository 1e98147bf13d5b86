#include "cli/cut_input.h"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>

#include "base/file.h"
#include "cli/terminal.h"

namespace piggy::cli {
namespace {

std::string file_mapped_at(uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    size_t dash = 0;
    const uintptr_t start = std::stoull(line, &dash, 16);
    const uintptr_t end = std::stoull(line.substr(dash + 1), nullptr, 16);
    const size_t name = line.find('/');
    if (start <= address && address < end && name != std::string::npos) return line.substr(name);
  }
  return "an input";
}

// The signal comes from a read of an input, never from inside the allocator, so this may allocate.
// No temporary file is left: those are filled by system calls, which fail without a signal.
void on_bus_error(int, siginfo_t* fault, void*) {
  static std::mutex first_only;
  first_only.lock();
  print(cut_while_read(file_mapped_at(reinterpret_cast<uintptr_t>(fault->si_addr))).diagnostic());
  _exit(1);
}

}  // namespace

void report_cut_inputs() {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace piggy::cli
