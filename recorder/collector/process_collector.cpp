#include "recorder/collector/process_collector.h"

#include <algorithm>

#include "support/text.h"
#include "support/units.h"
#include "traces/reader.h"

namespace gpurr {
namespace {

using namespace std::chrono_literals;

// How much of a recording a killed collector can lose.
constexpr Nanoseconds kFlushInterval = 500ms;
// The program never makes a system call to wake the collector, which naps for longer the less there is to do.
constexpr Nanoseconds kShortestNap = 50us;
constexpr Nanoseconds kLongestNap = 5ms;

}  // namespace

ProcessCollector::ProcessCollector(Session& session, File socket)
    : session_(session), channel_(std::move(socket), session.request().settings) {}

void ProcessCollector::run(const std::stop_token& stop) {
  try {
    drainUntilEnd(stop);
    channel_.hangUp();
    finishTrace(stop.stop_requested() ? "the recording was interrupted"
                                      : "the program ended without closing its window");
  } catch (const std::exception& error) {
    channel_.hangUp();
    keepPrefix(error);
  }
}

void ProcessCollector::drainUntilEnd(const std::stop_token& stop) {
  const std::function<void(const message::Any&)> handler = [this](const message::Any& any) { handle(any); };
  auto lastFlush = std::chrono::steady_clock::now();
  Nanoseconds nap = kShortestNap;
  // Once the process is gone, its last messages are still to be read.
  for (bool isGone = false; channel_.isOpen() && !stop.stop_requested();) {
    if (channel_.receive(handler)) {
      nap = kShortestNap;
    } else if (isGone) {
      return;
    } else {
      isGone = channel_.peerIsGone(nap);
      nap = std::min(2 * nap, kLongestNap);
    }
    if (const auto now = std::chrono::steady_clock::now(); trace_ && now - lastFlush > kFlushInterval) {
      trace_->builder.flush();
      lastFlush = now;
    }
  }
}

void ProcessCollector::handle(const message::Any& any) {
  process_.update(any);
  if (const auto* notice = std::get_if<message::Notice>(&any)) {
    session_.tell(std::string(notice->text));
  } else if (const auto* opened = std::get_if<message::WindowOpened>(&any)) {
    trace_.emplace(session_.nextTracePath(), *opened, process_, channel_);
  } else if (std::holds_alternative<message::WindowClosed>(any)) {
    finishTrace();
  } else if (trace_) {
    trace_->builder.add(any);
    if (const uint64_t limit = session_.request().maxBytes; trace_->builder.bytesWritten() > limit) {
      channel_.hangUp();
      finishTrace(format("the recording stopped at its size limit of {}", formatSize(limit)));
    }
  }
}

void ProcessCollector::finishTrace(std::string_view whyEarly) {
  if (!trace_) return;
  TraceBuilder& builder = trace_->builder;
  if (!whyEarly.empty()) builder.lose(whyEarly, true);
  builder.flush();
  builder.finish(session_.topologyOf(builder.deviceUuid()));
  trace_->file.commit();

  session_.tell(format("wrote {}: {}, {}", trace_->path, counted(builder.launches(), "launch", "launches"),
                       formatSize(builder.bytesWritten())));
  for (const std::string& gap : Gaps{.losses = builder.losses()}.describe()) session_.tell("it is incomplete: " + gap);
  trace_.reset();
}

void ProcessCollector::keepPrefix(const std::exception& why) {
  session_.tell(format("the recording has ended, and the program goes on: {}", why.what()));
  if (trace_) session_.tell(format("{} holds what was written until then", trace_->file.keepUnfinished()));
}

}  // namespace gpurr
