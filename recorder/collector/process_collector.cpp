#include "recorder/collector/process_collector.h"

#include <algorithm>

#include "fatbin/variables.h"
#include "recorder/channel/socket.h"
#include "recorder/collector/other_processes.h"
#include "support/process.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/format/reader.h"

namespace gpurr::inline recorder {
namespace {

using namespace std::chrono_literals;

// How much of a recording a killed collector can lose.
constexpr Nanoseconds kFlushInterval = 500ms;
// The program never makes a system call to wake the collector, so the collector polls. It sleeps longer when there is
// less to do, and always long enough not to compete with the program for the cache lines at the head of the ring.
constexpr Nanoseconds kShortestNap = 1ms;
constexpr Nanoseconds kLongestNap = 5ms;

}  // namespace

ProcessCollector::ProcessCollector(Session& session, File socket)
    : session_(session),
      pid_(peerOf(socket).pid),
      channel_(std::move(socket), session.request().settings),
      triggersBefore_(session.lastTrigger().count) {}

void ProcessCollector::run(const std::stop_token& stop) {
  try {
    drainUntilEnd(stop);
    const std::string whyEarly = whyConnectionEnded(stop);
    channel_.hangUp();
    finishAll(whyEarly);
  } catch (const std::exception& error) {
    channel_.hangUp();
    keepPrefixes(error);
  }
}

std::string ProcessCollector::whyConnectionEnded(const std::stop_token& stop) {
  if (stop.stop_requested()) return "the recording was interrupted";
  // A process that ends, or executes another program, loses its mappings before its descriptors.
  if (!channel_.isOpen() || !channel_.peerIsGone({}) || !hasMapped(pid_, Channel::kMemoryName))
    return "the program ended without closing its window";
  const std::string why = "the program closed the recorder's file descriptors, so its recording ended early";
  session_.noteSomethingMissing();
  if (traces_.empty()) session_.tellOnce(why);
  return why;
}

std::string ProcessCollector::reveal(OutputFile& file) {
  std::string path = session_.nextTracePath(chosen_);
  file.reveal(path);
  return path;
}

void ProcessCollector::drainUntilEnd(const std::stop_token& stop) {
  const Channel::Handler handler = std::bind_front(&ProcessCollector::handle, this);
  auto lastFlush = std::chrono::steady_clock::now();
  Nanoseconds nap = kShortestNap;
  // Once the process is gone, its last messages are still to be read.
  for (bool isGone = false; channel_.isOpen() && !stop.stop_requested();) {
    if (channel_.receive(handler)) {
      nap = kShortestNap;
    } else if (isGone) {
      return;
    } else {
      passOnTrigger();
      isGone = channel_.peerIsGone(nap);
      nap = std::min(2 * nap, kLongestNap);
    }
    if (const auto now = std::chrono::steady_clock::now(); now - lastFlush > kFlushInterval) {
      passOnTrigger();
      for (auto& [addressee, trace] : traces_) trace.builder.flush();
      lastFlush = now;
    }
  }
}

void ProcessCollector::passOnTrigger() {
  const Channel::Trigger trigger = session_.lastTrigger();
  channel_.setTrigger({trigger.count - triggersBefore_, trigger.length});
}

void ProcessCollector::handle(message::Addressee to, const message::Any& any) {
  if (const auto* notice = std::get_if<message::Notice>(&any)) {
    return session_.tell(notice->option ? phrase(notice->text, *notice->option) : Phrase(std::string(notice->text)));
  }
  if (const auto* wanted = std::get_if<message::GlobalsWanted>(&any)) return channel_.answer(globalsOf(*wanted));
  if (const auto* output = std::get_if<message::OutputChosen>(&any)) chosen_ = {std::string(output->path)};
  if (std::holds_alternative<message::TracesWanted>(any))
    return channel_.answer(chosen_ ? joinZeroTerminated(chosen_->finished) : "");
  if (to != message::Addressee::process) return handleInWindow(to, any);
  for (auto& [addressee, trace] : traces_) {
    // Calls that fail while the libraries shut down do not count against the trace.
    if (!trace.isClosedAtExit || !std::holds_alternative<message::Lost>(any)) trace.builder.add(any);
  }
  process_.update(any);
}

void ProcessCollector::handleInWindow(message::Addressee to, const message::Any& any) {
  if (const auto* opened = std::get_if<message::WindowOpened>(&any)) traces_.try_emplace(to, *this, *opened);
  const auto found = traces_.find(to);
  if (found == traces_.end()) return session_.noteSomethingMissing();  // it could not be opened, and a notice said why
  OpenTrace& trace = found->second;
  trace.builder.add(any);
  if (const auto* piece = std::get_if<message::Piece>(&any)) trace.snapshot.saved(piece->bytes.size());
  const bool isTooLarge = trace.builder.bytesWritten() > session_.request().maxBytes;
  if (trace.path.empty() && (isTooLarge || trace.builder.launches() >= session_.request().minLaunches))
    trace.path = reveal(trace.file);

  const auto* closed = std::get_if<message::WindowClosed>(&any);
  trace.isClosedAtExit = closed != nullptr && closed->mayResume;
  if (closed != nullptr && !closed->mayResume) {
    if (trace.path.empty()) tellOfLostWork(trace);
    finish(trace);
    traces_.erase(found);
  } else if (isTooLarge) {
    channel_.hangUp();
    finishAll(format("the recording stopped at its size limit of {}", formatSize(session_.request().maxBytes)));
  }
}

std::string ProcessCollector::globalsOf(const message::GlobalsWanted& wanted) {
  const auto loaded = process_.modules.find(wanted.module);
  if (loaded == process_.modules.end()) return {};
  std::vector<std::string> names;
  try {
    const fatbin::Platform platform{wanted.computeMajor, wanted.computeMinor, wanted.driverVersion};
    for (const fatbin::Variable& variable : fatbin::variablesOf(loaded->second.image, platform))
      names.push_back(variable.name);
  } catch (const Error& error) {
    session_.tell(format("of the globals of a module in '{}', only those that the program asks for are saved: {}",
                         loaded->second.described.file, error.what()));
  }
  return joinZeroTerminated(names);
}

void ProcessCollector::finish(OpenTrace& trace) {
  if (trace.path.empty()) return session_.noteDropped();
  TraceBuilder& builder = trace.builder;
  builder.flush();
  builder.finish(session_.topologyOf(builder.deviceUuid()));
  trace.file.commit();
  session_.noteFinished(trace.path);
  if (!builder.losses().empty()) session_.noteSomethingMissing();
  if (chosen_) {
    chosen_->finished.push_back(trace.path);
    if (builder.losses().empty()) return;  // it is enough that the program is told
  }
  session_.tell(format("wrote {}: {}, {}", trace.path, counted(builder.launches(), "launch", "launches"),
                       formatSize(builder.bytesWritten())));
  for (const std::string& gap : Gaps{.losses = builder.losses()}.describe()) session_.tell("it is incomplete: " + gap);
}

// A window that was given up has few launches too, and must not be dropped without a word.
void ProcessCollector::tellOfLostWork(const OpenTrace& trace) {
  if (const auto missing = Gaps{.losses = trace.builder.losses()}.missingWork()) {
    session_.noteSomethingMissing();
    session_.tellOnce("a trace that is dropped for having too few launches was incomplete: " + *missing);
  }
}

void ProcessCollector::finishAll(std::string_view whyEarly) {
  for (; !traces_.empty(); traces_.erase(traces_.begin())) {
    if (!traces_.begin()->second.isClosedAtExit) traces_.begin()->second.builder.lose(whyEarly, true);
    finish(traces_.begin()->second);
  }
}

void ProcessCollector::keepPrefixes(const std::exception& why) {
  session_.noteSomethingMissing();
  session_.tellOnce(format("the recording has ended, and the program goes on: {}", why.what()));
  for (auto& [addressee, trace] : traces_) {
    if (!trace.path.empty()) session_.tell(format("{} holds what was written until then", trace.file.keepUnfinished()));
  }
}

}  // namespace gpurr::inline recorder
