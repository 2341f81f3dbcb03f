// One subcommand of gpurr.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/basics.h"

namespace gpurr::cli {

namespace exit_status {
constexpr int kFine = 0;
constexpr int kFinding = 1;
constexpr int kBadInput = 2;
constexpr int kInconclusive = 3;
constexpr int kUnavailable = 4;
constexpr int kBug = 70;  // EX_SOFTWARE
}  // namespace exit_status

// What a command accepts. Commands describe it as data, so that only one file has to compile the parser.
struct Syntax {
  using Take = std::function<void(const std::string& value)>;

  struct Argument {
    std::string name;
    std::string help;
    std::string& value;
    bool isOptional = false;
  };
  // One or more.
  struct Operands {
    std::string name;
    std::string help;
    std::vector<std::string>& values;
  };

  struct Flag {
    std::string name;
    std::string help;
    bool& isSet;
  };
  struct Option {
    std::string name;
    std::string valueName;
    std::string help;
    Take take;  // for each time that the option is given
    bool isRequired = false;
    bool isRepeatable = false;  // else a second value replaces the first, with a note
  };

  std::string name;
  std::string summary;
  std::string example;
  std::vector<Argument> arguments;
  std::vector<Option> options;
  std::vector<Flag> flags;
  std::vector<std::string>* program = nullptr;  // gets what follows "--"
  bool isProgramOptional = false;
  std::optional<Operands> operands;
};

inline Syntax::Take into(std::string& variable) {
  return [&variable](const std::string& value) { variable = value; };
}
inline Syntax::Option requiredOutput(std::string help, std::string& path) {
  return {"-o,--output", "FILE", std::move(help), into(path), /*isRequired=*/true};
}
inline Syntax::Option repeatable(Syntax::Option option) {
  option.isRepeatable = true;
  return option;
}
inline Syntax::Flag jsonFlag(bool& isSet) { return {"--json", "Print JSON", isSet}; }

class Command : Immovable {
 public:
  virtual ~Command() = default;
  virtual Syntax syntax() = 0;
  // Returns the exit status.
  virtual int run() = 0;
};

std::unique_ptr<Command> recordCommand();
std::unique_ptr<Command> triggerCommand();
std::unique_ptr<Command> trimCommand();
std::unique_ptr<Command> importCommand();
std::unique_ptr<Command> calibrateCommand();
std::unique_ptr<Command> infoCommand();
std::unique_ptr<Command> dumpCommand();
std::unique_ptr<Command> replayCommand();
std::unique_ptr<Command> compareCommand();
std::unique_ptr<Command> divergeCommand();
std::unique_ptr<Command> extractCommand();
std::unique_ptr<Command> runCommand();
std::unique_ptr<Command> sweepCommand();
std::unique_ptr<Command> reportCommand();
std::unique_ptr<Command> exportCommand();
std::unique_ptr<Command> fatbinCommand();
std::unique_ptr<Command> checkCommand();
std::unique_ptr<Command> deviceCommand();

}  // namespace gpurr::cli
