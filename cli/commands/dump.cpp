#include "reports/dump.h"

#include "api/listing.h"
#include "cli/command.h"
#include "cli/output/terminal.h"

namespace gpurr::cli {
namespace {

class DumpCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "dump",
        .summary = "List every operation of a trace, with its launch descriptors (QMDs) and its times in the last run",
        .example = "gpurr dump step.gpurr | less -S",
        .arguments = {{"TRACE", "The trace to read", path_}},
        .flags = {{"--bytes", "Show arguments and QMDs in hexadecimal too, as --json does", bytes_}, jsonFlag(json_)}};
  }

  int run() override {
    const auto listing = api::dump(path_, terminalContext());
    if (json_) {
      reports::writeDumpAsJson(standardOutput(), *listing);
    } else {
      reports::writeDump(standardOutput(), *listing, bytes_);
    }
    return exit_status::kFine;
  }

 private:
  std::string path_;
  bool bytes_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> dumpCommand() { return std::make_unique<DumpCommand>(); }

}  // namespace gpurr::cli
