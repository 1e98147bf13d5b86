// Turns the declared options into CLI11's. No other file includes that library: it is slow to
// compile. It only splits the words, and writes the help.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/command.h"

namespace piggy::cli {
namespace {

std::string placeholder_of(const Option& option) {
  if (!option.name.starts_with('-')) return "";
  if (!option.placeholder.empty()) return option.placeholder;
  switch (option.field.takes) {
    case Takes::nothing: return "";
    case Takes::text: return "TEXT";
    case Takes::choice: return "NAME";
    case Takes::number: return "N";
    case Takes::address: return "ADDRESS";
    case Takes::size: return "SIZE";
    case Takes::input_file:
    case Takes::output_file: break;
  }
  return "FILE";
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names = option.alias.empty() ? option.name : option.alias + "," + option.name;
  std::string help = option.help;
  if (!option.fallback.empty()) help += fmt::format(" (default: {})", option.fallback);
  CLI::Option* declared = nullptr;
  if (option.field.takes == Takes::nothing) {
    declared = app.add_flag(names, std::as_const(help))->disable_flag_override();
  } else {
    declared = app.add_option(names, CLI::callback_t{}, help)->type_name(placeholder_of(option));
    if (option.name.starts_with('-')) {
      declared->take_all();
    } else if (option.field.repeats) {
      declared->expected(1, -1)->allow_extra_args();
    }
  }
  return declared->required(option.required);
}

class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

constexpr const char* kAbout = "Piggy takes ARM code to a bootable image.";

void declare_commands(CLI::App& app, const std::vector<Command>& commands) {
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Operands");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", "piggy " PIGGY_VERSION, "Print the version");
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    subcommand.group("Commands")->footer("Example:\n  " + command.example);
  }
  app.footer(
      "piggy COMMAND --help lists a command's options. Addresses are hex with 0x, or decimal.\n"
      "Exit status: 0 done, 1 bad input or a failed check, 2 wrong usage.");
}

}  // namespace

const Command& CommandLine::command() const {
  const std::string_view word = argc_ > 1 ? argv_[1] : "";
  if (word == "--help" || word == "-h" || word == "--version") {
    CLI::App app(kAbout, "piggy");
    declare_commands(app, commands_);
    throw Answer{word == "--version" ? app.version() + "\n" : app.help()};
  }
  std::string names;
  for (const Command& command : commands_) {
    if (command.name == word) return command;
    names += (names.empty() ? "" : ", ") + command.name;
  }
  throw UsageError(
      word.empty() ? "piggy needs a command" : fmt::format("\"{}\" is not a command", word),
      fmt::format("the commands are {}; piggy --help describes them", names));
}

std::vector<std::vector<std::string>> CommandLine::split(const Options& options) const {
  const std::string& name = command().name;
  CLI::App app(kAbout, "piggy");
  declare_commands(app, commands_);
  CLI::App& subcommand = *app.get_subcommand(name);
  std::vector<CLI::Option*> declared;
  for (const Option& option : options) {
    CLI::Option* next = declare(subcommand, option);
    if (option.excludes_previous) next->excludes(declared.back());
    declared.push_back(next);
  }
  try {
    app.parse(argc_, argv_);
  } catch (const CLI::CallForHelp&) {
    throw Answer{subcommand.help("piggy")};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), fmt::format("piggy {} --help lists the options", name));
  }
  std::vector<std::vector<std::string>> words;
  words.reserve(declared.size());
  for (const CLI::Option* option : declared) words.push_back(option->results());
  return words;
}

}  // namespace piggy::cli
