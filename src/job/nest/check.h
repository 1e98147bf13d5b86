// Will it boot on this board, and will it be slow?
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "boot/check.h"
#include "job/files.h"
#include "job/u_boot/keys.h"

namespace piggy::job {

// A file, and where the loader puts it.
struct LoadedFile {
  InputFile file;
  std::optional<uint64_t> address;
};

// Some of U-Boot's variables.
struct Variables {
  std::string assignment;  // NAME=VALUE, unless there is a file
  InputFile file;          // with what printenv prints
};

struct CheckRequest {
  InputFile input;
  std::vector<boot::Range> ram;
  std::optional<uint64_t> address;
  bool is_in_flash = false;
  LoadedFile dtb;
  LoadedFile initrd;

  boot::Loader loader;  // its kind and release; the rest follows
  std::vector<Variables> environment;
  std::optional<boot::Range> loader_ram;
  std::optional<uint64_t> bootm_length;

  const boot::Core* core = nullptr;
  std::optional<unsigned> mhz;

  // For what the file does not say.
  std::optional<std::string> configuration;
  std::optional<uint64_t> text_offset, bss_size, kernel_address;

  InputFile key;
  bool is_strict = false;  // a doubt, or what is not judged, is an error too
};

enum class Outlook { sound, slow, doubtful, fails };

struct CheckResult {
  boot::Verdict verdict;
  SignatureVerdicts signatures;
  Outlook outlook = Outlook::sound;  // whatever the strictness
  unsigned mhz = 0;                  // of the request's core
};

CheckResult check(const CheckRequest& request, Diagnostics& diagnostics);

}  // namespace piggy::job
