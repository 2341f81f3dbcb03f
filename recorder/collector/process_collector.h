// Reads one process's channel, and writes a trace for each of its windows.
#pragma once

#include <stop_token>

#include "recorder/collector/session.h"
#include "recorder/collector/trace_builder.h"
#include "traces/output_file.h"

namespace gpurr {

class ProcessCollector {
 public:
  ProcessCollector(Session& session, File socket);

  // Until the process has ended, or the collector is stopped or fails. The process goes on in any case.
  void run(const std::stop_token& stop);

 private:
  struct OpenTrace {
    OpenTrace(std::string at, const message::WindowOpened& opened, const ProcessState& process, Channel& channel)
        : path(std::move(at)), file(path), builder(file.open(), opened, process, channel) {}

    std::string path;
    OutputFile file;
    TraceBuilder builder;
  };

  void drainUntilEnd(const std::stop_token& stop);
  void handle(const message::Any& any);
  void finishTrace(std::string_view whyEarly = {});
  void keepPrefix(const std::exception& why);

  Session& session_;
  Channel channel_;
  ProcessState process_;
  std::optional<OpenTrace> trace_;
};

}  // namespace gpurr
