#include "reports/export.h"

#include "api/files.h"
#include "api/listing.h"
#include "cli/options/common.h"
#include "cli/output/terminal.h"
#include "reports/file_sink.h"
#include "support/typed_text.h"

namespace gpurr::cli {
namespace {

class ExportCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "export",
        .summary = "Write a run as JSON for Perfetto, or as CSV",
        .example = "gpurr export half.gpurr -o half.json",
        .arguments = {{"TRACE", "The trace to read", path_}},
        .options = {requiredOutput("The file to write. A name that ends in .json or .csv chooses the format", output_),
                    {"--format", "perfetto|csv", "Write this format, whatever the name of the file", into(format_)},
                    runOption("--run", "Write this run, counting from 0 (default: the last)", run_)},
        .flags = {{"--blocks", "Mark each block's start in Perfetto, or write a row for each block in CSV", blocks_}}};
  }

  int run() override {
    api::requireWritable({output_}, {path_});
    const bool isCsv = choosesCsv();
    const auto repetitions = isCsv && !blocks_ ? RunListing::Repetitions::all : RunListing::Repetitions::median;
    const auto listing = api::exportRun({path_, run_, repetitions, /*needsPlacement=*/blocks_}, terminalContext());

    reports::FileSink output(output_, asFlag);
    if (!isCsv) {
      if (!listing->hasPlacement()) note("there are no tracks for SMs, which need a replay with --placement");
      reports::writePerfetto(output, *listing, blocks_);
    } else if (blocks_) {
      reports::writeBlocksAsCsv(output, *listing);
    } else {
      reports::writeWorkAsCsv(output, *listing);
    }
    output.commit();
    return exit_status::kFine;
  }

 private:
  bool choosesCsv() const {
    if (const std::string word = asKeyword(format_); word == "csv" || word == "perfetto") return word == "csv";
    if (!format_.empty()) throw badInput("--format: '{}' is not a format", format_).advising("perfetto or csv");
    if (hasEnding(output_, ".csv") || hasEnding(output_, ".json")) return hasEnding(output_, ".csv");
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
