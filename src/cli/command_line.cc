// Turns the declared options into CLI11's. No other file includes that library: it is slow to
// compile. It only splits the words; Arguments checks the values.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/command.h"

namespace piggy::cli {
namespace {

Options options_of(const Command& command) {
  return joined({command.options,
                 {{.name = "--threads",
                   .takes = Takes::number,
                   .help = "Use at most N threads (default: one a core)",
                   .alias = "-j",
                   .maximum = 1024},
                  {.name = "--json", .help = "Report in JSON"}}});
}

std::string placeholder_of(const Option& option) {
  if (!option.name.starts_with('-')) return "";
  if (!option.placeholder.empty()) return option.placeholder;
  switch (option.takes) {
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

void declare(CLI::App& app, const Option& option) {
  const std::string names = option.alias.empty() ? option.name : option.alias + "," + option.name;
  std::string help = option.help;
  if (!option.fallback.empty()) help += fmt::format(" (default: {})", option.fallback);
  CLI::Option* declared = nullptr;
  if (option.takes == Takes::nothing) {
    declared = app.add_flag(names, std::as_const(help))->disable_flag_override();
  } else {
    declared = app.add_option(names, CLI::callback_t{}, help)->type_name(placeholder_of(option));
    if (option.name.starts_with('-')) {
      declared->take_all();
    } else if (option.repeats) {
      declared->expected(1, -1)->allow_extra_args();
    }
  }
  declared->required(option.required);
  if (!option.excludes.empty()) declared->excludes(option.excludes);
}

class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

void check_command_name(const std::vector<Command>& commands, std::string_view word) {
  std::string names;
  for (const Command& command : commands) {
    if (command.name == word) return;
    names += (names.empty() ? "" : ", ") + command.name;
  }
  throw UsageError(
      word.empty() ? "piggy needs a command" : fmt::format("\"{}\" is not a command", word),
      fmt::format("the commands are {}; piggy --help describes them", names));
}

}  // namespace

Invocation parse_command_line(const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app("Piggy takes ARM code to a bootable image.", "piggy");
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Operands");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", "piggy " PIGGY_VERSION, "Print the version");
  app.require_subcommand(0, 1);
  const std::string first = argc > 1 ? argv[1] : "";
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    subcommand.group("Commands")->footer("Example:\n  " + command.example);
    if (command.name != first) continue;  // declaring every command's options takes milliseconds
    for (const Option& option : options_of(command)) declare(subcommand, option);
  }
  app.footer(
      "piggy COMMAND --help lists a command's options. Addresses are hex with 0x, or decimal.\n"
      "Exit status: 0 done, 1 bad input or a failed check, 2 wrong usage.");

  if (first == "--help" || first == "-h") return {.text = app.help()};
  if (first == "--version") return {.text = app.version() + "\n"};
  check_command_name(commands, first);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.get_subcommand(first)->help("piggy")};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), fmt::format("piggy {} --help lists the options", first));
  }

  Invocation invocation;
  for (const Command& command : commands) {
    if (command.name != first) continue;
    invocation.command = &command;
    for (const Option& option : options_of(command)) {
      if (!option.fallback.empty()) invocation.arguments.add(option, option.fallback);
      for (const std::string& value :
           app.get_subcommand(first)->get_option(option.name)->results()) {
        invocation.arguments.add(option, value);
      }
    }
  }
  return invocation;
}

}  // namespace piggy::cli
