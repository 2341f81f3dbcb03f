#include "cli/export_formats.h"
#include "cli/gate.h"
#include "cli/terminal.h"
#include "support/error.h"

namespace gpurr::cli {
namespace {

class ExportCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "export",
        .summary = "Write a run as JSON for Perfetto, or as CSV",
        .example = "gpurr export half.gpurr -o half.json",
        .arguments = {{"TRACE", "The trace", path_}},
        .options = {requiredOutput("The file to write; its name ends in .json or .csv", output_),
                    {"--format", "perfetto|csv", "For a file with another name", into(format_)},
                    runOption("--run", "Which run, from 0 (default: the last)", run_)},
        .flags = {{"--blocks", "A mark for each block's start in Perfetto, or a row for each block in CSV", blocks_}}};
  }

  int run() override {
    OutputFile::requireWritable(output_, path_);
    const bool isCsv = choosesCsv();
    const Trace trace = openTrace(path_);
    const Measured measured = runOf(trace, run_);
    measured.requireTimes();
    if (blocks_ && measured.run.placement.empty())
      throw badInput("this run of {} has no placement", path_).advising("gpurr replay --placement");

    TextOutput output(output_);
    if (isCsv) {
      (blocks_ ? writeBlocksAsCsv : writeWorkAsCsv)(measured, output);
    } else {
      if (measured.run.placement.empty()) note("there are no tracks for SMs, which need a replay with --placement");
      writePerfetto(measured, blocks_, output);
    }
    output.commit();
    return exit_status::kFine;
  }

 private:
  bool choosesCsv() const {
    if (format_ == "csv" || format_ == "perfetto") return format_ == "csv";
    if (!format_.empty()) throw badInput("--format: '{}' is not a format", format_).advising("perfetto or csv");
    if (output_.ends_with(".csv") || output_.ends_with(".json")) return output_.ends_with(".csv");
    throw badInput("the name {} does not say which format to write", output_)
        .advising("a name that ends in .json or .csv, or --format");
  }

  std::string path_;
  std::string output_;
  std::string format_;
  std::optional<size_t> run_;
  bool blocks_ = false;
};

}  // namespace

std::unique_ptr<Command> exportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace gpurr::cli
