#include "cli/options/command_line.h"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "cli/output/terminal.h"
#include "support/error.h"

namespace gpurr::cli {
namespace {

// An empty word is nearly always a variable that was not set.
std::string complaintIfEmpty(const std::string& value) { return value.empty() ? "it is empty" : ""; }

// Scripts override their own defaults this way, so it is no error.
void noteOverriding(const std::string& option, const std::vector<std::string>& values) {
  const auto first = std::ranges::adjacent_find(values, std::not_equal_to{});
  if (first != values.end())
    tell("note:  ", format("{} takes one value, so '{}' replaces '{}'", option, values.back(), *first));
}

void declare(CLI::App& app, const Syntax& syntax) {
  CLI::App& command = *app.add_subcommand(syntax.name, syntax.summary);
  command.footer((syntax.program != nullptr ? "The program and its arguments come last, after --\n\n" : "") +
                 ("Example:\n  " + syntax.example));
  for (const Syntax::Argument& argument : syntax.arguments) {
    command.add_option(argument.name, argument.value, argument.help)
        ->type_name("")
        ->required(!argument.isOptional)
        ->check(complaintIfEmpty);
  }
  if (const auto& operands = syntax.operands)
    command.add_option(operands->name, operands->values, operands->help)
        ->type_name("")
        ->required()
        ->check(complaintIfEmpty);
  for (const Syntax::Option& option : syntax.options) {
    const auto takeEach = [&option](const std::vector<std::string>& values) {
      const std::string name = option.name.substr(option.name.rfind(',') + 1);
      if (!option.isRepeatable) noteOverriding(name, values);
      try {
        std::ranges::for_each(values, option.take);
      } catch (const Error& error) {
        throw error.within(name);
      }
      return true;
    };
    command.add_option(option.name, CLI::callback_t(takeEach), option.help)
        ->type_name(option.valueName)
        ->take_all()
        ->check(complaintIfEmpty)
        ->required(option.isRequired);
  }
  for (const Syntax::Flag& flag : syntax.flags) command.add_flag(flag.name, flag.isSet, flag.help);
}

}  // namespace

Command* parseCommandLine(std::span<const std::unique_ptr<Command>> commands, std::vector<std::string> words) {
  CLI::App app("Records a CUDA program once, and replays its GPU work on any part of a GPU or in a simulator.",
               "gpurr");
  app.set_version_flag("--version", "gpurr " GPURR_VERSION);
  app.footer(
      "Exit status: 0 fine, 1 a finding, 2 bad usage or input, 3 inconclusive, 4 this machine cannot do it, 70 a bug.");
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);

  std::vector<Syntax> syntaxes;
  for (const auto& command : commands) syntaxes.push_back(command->syntax());
  for (const Syntax& syntax : syntaxes) declare(app, syntax);

  const auto chosen = std::ranges::find(syntaxes, words.empty() ? "" : words.front(), &Syntax::name);
  const std::string help = chosen != syntaxes.end() ? "gpurr " + chosen->name + " --help" : "gpurr --help";
  // The program's own words must reach it untouched, and the parser would read brackets and dashes in them.
  const auto dashes = std::ranges::find(words, "--");
  const bool takesProgram = chosen != syntaxes.end() && chosen->program != nullptr;
  if (takesProgram && dashes != words.end()) {
    chosen->program->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw badInput("{}", error.what()).advising(takesProgram ? chosen->example : help);
  }
  if (chosen == syntaxes.end()) throw badInput("no command was given").advising(help);
  if (takesProgram && chosen->program->empty() && !chosen->isProgramOptional)
    throw badInput("no program follows '--'").advising(chosen->example);
  return commands[chosen - syntaxes.begin()].get();
}

}  // namespace gpurr::cli
