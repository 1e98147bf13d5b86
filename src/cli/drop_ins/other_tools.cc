#include "cli/drop_ins/other_tools.h"

#include <filesystem>
#include <span>

#include "base/process.h"
#include "elf/reader.h"

namespace piggy::cli {
namespace {

std::string own_name(const std::string& program) {
  return std::filesystem::path(program).filename();
}

void add_cross_tool(const char* tool, std::vector<std::string>& names) {
  const std::string prefix = environment_variable("CROSS_COMPILE");
  if (!prefix.empty()) names.push_back(prefix + tool);
}

std::optional<elf::Machine> machine_of_format(std::string_view word) {
  for (const char* end : {"littleaarch64", "bigaarch64", "-aarch64-little", "efi-app-aarch64"}) {
    if (word.ends_with(end)) return elf::Machine::aarch64;
  }
  if (word.ends_with("-littlearm") || word.ends_with("-bigarm")) return elf::Machine::arm;
  return std::nullopt;
}

// Of an ELF file, or of the first one in an archive.
std::optional<elf::Machine> machine_of_file(const std::string& path) {
  std::error_code missing;
  if (path == "-" || !std::filesystem::is_regular_file(path, missing)) return std::nullopt;
  try {
    const FileContent file = read_file(path);
    ByteView bytes = file.bytes();
    if (bytes.has_at(0, "!<arch>\n")) bytes = bytes.from(bytes.find(elf::kMagic).value_or(0));
    return elf::read_elf(bytes).machine;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Past a flag that piggy does not know, any word may be the input. So the first one that tells
// decides, and a format counts for more than a file, which may be meant as raw data.
std::optional<elf::Machine> machine_meant_by(std::span<const std::string> words) {
  for (const std::string& word : words) {
    if (const std::optional<elf::Machine> machine = machine_of_format(word)) return machine;
  }
  for (const std::string& word : words) {
    if (const std::optional<elf::Machine> machine = machine_of_file(word)) return machine;
  }
  return std::nullopt;
}

// GNU's objcopy lists the formats that it was built for. LLVM's has them all, and lists none.
bool objcopy_knows(const std::string& path, std::string_view format) {
  const std::string help = answer_of({path, "--help"}).value_or("");
  const bool has_list = help.find(" elf32-little ") != std::string::npos;
  return !has_list || help.find(format) != std::string::npos;
}

}  // namespace

OtherTool other_linker(const std::string& program, const link::Options& options) {
  // gcc lists its own folders for its children.
  std::vector<std::string> names = programs_named("ld", "COMPILER_PATH");
  add_cross_tool("ld", names);
  // A plain ld is for the host. The name may also be arm-none-eabi-ld, or ld.lld, which clang
  // expects.
  const std::string own = own_name(program);
  if (own.starts_with("arm") || own == "ld.lld") names.push_back(own);
  const bool is_for_linux = options.arm.target2 == link::arm::Target2::got_relative;
  if (!is_for_linux) names.emplace_back("arm-none-eabi-ld");
  names.insert(names.end(), {"arm-linux-gnueabihf-ld", "arm-linux-gnueabi-ld", "arm-none-eabi-ld"});
  return {.kind = "linker", .work = "the link", .variable = "PIGGY_OTHER_LD", .names = names};
}

OtherTool other_mkimage(const std::string& program) {
  return {.kind = "mkimage",
          .work = "the command",
          .variable = "PIGGY_OTHER_MKIMAGE",
          .version_flag = "-V",
          .names = {own_name(program), "mkimage", "uboot-mkimage"}};
}

OtherTool other_mkimage_to_list(const std::string& program, const std::string& image) {
  OtherTool tool = other_mkimage(program);
  tool.kind = "mkimage that knows this file";
  // TI's GP header has no magic number, so mkimage sees one in nearly any file.
  tool.can_do_it = [image](const std::string& path) {
    const std::optional<std::string> listing = answer_of({path, "-l", "--", image});
    return listing && !listing->starts_with("GP Header");
  };
  return tool;
}

OtherTool other_objcopy(const std::vector<std::string>& command_line) {
  OtherTool tool = {.kind = "objcopy", .work = "the command", .variable = "PIGGY_OTHER_OBJCOPY"};
  const std::string own = own_name(command_line.front());
  if (own != "objcopy") tool.names.push_back(own);
  add_cross_tool("objcopy", tool.names);

  const std::optional<elf::Machine> machine = machine_meant_by(std::span(command_line).subspan(1));
  const bool is_arm = machine == elf::Machine::arm;
  const bool is_ours = is_arm || machine == elf::Machine::aarch64;
  if (is_ours) {
    const std::string_view format = is_arm ? "elf32-littlearm" : "elf64-littleaarch64";
    tool.kind += is_arm ? " for ARM" : " for AArch64";
    tool.can_do_it = [format](const std::string& path) { return objcopy_knows(path, format); };
  } else {
    tool.names.emplace_back("objcopy");
  }
  if (is_arm || !machine) {
    tool.names.insert(tool.names.end(), {"arm-linux-gnueabihf-objcopy", "arm-linux-gnueabi-objcopy",
                                         "arm-none-eabi-objcopy"});
  }
  if (is_ours || !machine) {
    tool.names.insert(tool.names.end(), {"aarch64-linux-gnu-objcopy", "aarch64-none-elf-objcopy"});
  }
  tool.names.insert(tool.names.end(), {"objcopy", "llvm-objcopy"});
  return tool;
}

}  // namespace piggy::cli
