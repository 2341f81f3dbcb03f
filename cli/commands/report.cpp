#include "api/report.h"

#include "cli/options/common.h"
#include "cli/options/gate.h"
#include "cli/output/terminal.h"
#include "reports/file_sink.h"
#include "reports/page.h"

namespace gpurr::cli {
namespace {

class ReportCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "report",
        .summary = "Write one HTML page with the verdict, where blocks ran, the sweep and the kernels",
        .example = "gpurr report full.gpurr half.gpurr -o report.html",
        .options = gate_.criteriaOptions(),
        .flags = gate_.criteriaFlags(),
        .operands = {{"TRACE",
                      "The last trace is compared with the first. Given one trace, two of its runs are compared",
                      request_.traces}}};
    syntax.options.insert(
        syntax.options.begin(),
        {requiredOutput("The page to write", output_),
         runOption("--base-run", "Use this run of the first trace, counting from 0", request_.runs.before),
         runOption("--new-run", "Use this run of the last trace", request_.runs.after)});
    return syntax;
  }

  int run() override {
    gate_.requireWritable(request_.traces, output_);
    request_.criteria = gate_.criteria;
    const api::Overview overview = api::report(request_, terminalContext());
    reports::FileSink page(output_, asFlag);
    reports::writePage(page, overview);
    page.commit();
    return exit_status::kFine;
  }

 private:
  api::ReportRequest request_;
  std::string output_;
  Gate gate_;
};

}  // namespace

std::unique_ptr<Command> reportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace gpurr::cli
