#include "job/zimage/hook.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "elf/reader.h"
#include "link/link.h"

namespace piggy::job {
namespace {

// The code starts with a jump that reaches ARM or Thumb code from any address:
//   ldr ip, [pc, #4];  add ip, pc, ip;  bx ip;  .word hook - .
constexpr uint32_t kDistanceField = 12;
constexpr const char* kScript = R"(SECTIONS {{
  .hook {:#x} : {{ LONG(0xe59fc004) LONG(0xe08fc00c) LONG(0xe12fff1c) LONG(0) *(.text* .rodata*) }}
  /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .eh_frame .note*) }}
}})";

Bytes link_at(uint32_t address, ByteView object, const std::string& name) {
  using Kind = link::InputArgument::Kind;
  const std::string script_name = "the script for " + name;
  const std::string script = fmt::format(kScript, address);
  link::Options options;
  options.inputs = {{Kind::script, script_name}, {Kind::file, name}};
  options.entry = "hook";
  options.required = {"hook"};
  options.gc_sections = true;
  const auto read = [&](const std::string& path) {
    return FileContent(nullptr, path == name ? object : ByteView(script));
  };
  Diagnostics found;
  const link::Program program = link::link(options, read, found);
  for (const Diagnostic& each : found.all()) {
    if (each.severity != Severity::error) continue;
    throw Error(each.message, "a hook is one object, with a function `hook` and all that it calls",
                each.details);
  }

  if (program.symbols[program.symbols.find("hook")].type != elf::SymbolType::function) {
    throw Error("`hook` is not marked as a function, so it may be ARM or Thumb code",
                "add `.type hook, %function`");
  }

  const elf::File file = elf::read_elf(program.file.value().bytes());
  for (const elf::Section& section : file.sections) {
    if (!section.is_allocated() || section.size == 0 || section.name == ".hook") continue;
    throw Error(
        fmt::format("a hook has only code and constants, but this one has {}", section.name),
        "keep state in the scratch memory, and make constants static");
  }
  Bytes code = file.section(".hook")->content.copy();
  overwrite(code, kDistanceField, bytes_of(Le32(file.entry - address - kDistanceField)));
  return code;
}

void refuse_text(ByteView input) {
  std::string text(input.text());
  std::erase_if(text, [](char letter) { return letter >= '\t' && letter <= '\r'; });
  // No way to return from a function is also well-formed text.
  if (printable(text) != text) return;
  throw Error("this is source text, not a hook's code", "compile it, and give the object file");
}

}  // namespace

Bytes hook_code(ByteView input, const std::string& name, abi::Cpu cpu) {
  if (!elf::is_elf(input)) {
    refuse_text(input);
    return input.copy();
  }
  const elf::File file = elf::read_elf(input);
  if (cpu == abi::Cpu::arm64 || file.machine != elf::Machine::arm ||
      file.type != elf::FileType::relocatable) {
    throw Error("only a 32-bit ARM object file, for a 32-bit kernel, can be linked as a hook",
                "give the bare code, as piggy flat writes it");
  }
  // What holds no address of its own is the same wherever it is linked.
  Bytes code = link_at(0, input, name);
  if (code != link_at(0x5a5a5000, input, name)) {
    throw Error("this hook holds an address of its own, so it cannot run wherever the stub is",
                "compile it with -fPIC, and use no table of pointers");
  }
  return code;
}

}  // namespace piggy::job
