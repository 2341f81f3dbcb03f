#include "recorder/collector/process_collector.h"

#include <algorithm>

#include "fatbin/variables.h"
#include "recorder/channel/socket.h"
#include "recorder/collector/other_processes.h"
#include "support/process.h"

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

ProcessCollector::ProcessCollector(Session& session, TriggerDesk& desk, File socket)
    : session_(session),
      desk_(desk),
      pid_(peerOf(socket).pid),
      channel_(std::move(socket), session.request().settings),
      triggersBefore_(session.lastTrigger().count) {}

void ProcessCollector::run(const std::stop_token& stop) {
  try {
    drainUntilEnd(stop);
    const std::string whyEarly = whyConnectionEnded(stop);
    channel_.hangUp();
    for (; !windows_.empty(); windows_.erase(windows_.begin())) expect(windows_.begin()->second->end(whyEarly));
  } catch (const std::exception& error) {
    channel_.hangUp();
    session_.noteSomethingMissing();
    session_.tellOfProblem(format("the recording has ended, and the program goes on: {}", error.what()));
    for (const auto& [addressee, window] : windows_) window->keepPrefix();
    windows_.clear();
  }
  answers_.push_back({session_.lastTrigger().count, std::move(recent_)});
  for (const Answer& answer : answers_) passOn(answer);
}

std::string ProcessCollector::whyConnectionEnded(const std::stop_token& stop) {
  if (stop.stop_requested()) return "the recording was interrupted";
  if (!channel_.isOpen()) return "the recording ended early";
  // A process that ends, or executes another program, loses its mappings before its descriptors.
  if (!channel_.peerIsGone({}) || !hasMapped(pid_, Channel::kMemoryName))
    return "the program ended without closing its window";
  const std::string why = "the program closed the recorder's file descriptors, so its recording ended early";
  session_.noteSomethingMissing();
  if (windows_.empty()) session_.tellOnce(why);
  return why;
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
      exchangeTriggers();
      isGone = channel_.peerIsGone(nap);
      nap = std::min(2 * nap, kLongestNap);
    }
    if (const auto now = std::chrono::steady_clock::now(); now - lastFlush > kFlushInterval) {
      exchangeTriggers();
      for (const auto& [addressee, window] : windows_) window->flush();
      lastFlush = now;
    }
  }
}

void ProcessCollector::exchangeTriggers() {
  const Channel::Trigger trigger = session_.lastTrigger();
  channel_.setTrigger({trigger.count - triggersBefore_, trigger.length});
  const auto isWritten = [](const FutureTrace& trace) { return trace.wait_for(0s) == std::future_status::ready; };
  for (; !answers_.empty() && std::ranges::all_of(answers_.front().traces, isWritten); answers_.pop_front())
    passOn(answers_.front());
}

void ProcessCollector::passOn(const Answer& answer) {
  for (const FutureTrace& trace : answer.traces) {
    if (const std::optional<WrittenTrace>& written = trace.get()) desk_.noteWritten(answer.count, *written);
  }
  progress_.written = answer.count;
}

void ProcessCollector::handle(message::Addressee to, const message::Any& any) {
  if (serve(any)) return;
  if (to != message::Addressee::process) return handleInWindow(to, any);
  for (const auto& [addressee, window] : windows_) window->add(Scope::process, any);
  process_.update(any);
}

bool ProcessCollector::serve(const message::Any& any) {
  const Overloaded servers{
      [&](const message::Notice& notice) {
        const Phrase line = notice.option ? phrase(notice.text, *notice.option) : Phrase(std::string(notice.text));
        session_.request().settings.window.takesTriggers() ? session_.tellOfProblem(line) : session_.tell(line);
      },
      [&](const message::GlobalsWanted& wanted) { channel_.answer(globalsOf(wanted)); },
      [&](const message::OutputChosen& output) {
        chosen_ = std::make_shared<ChosenOutput>(std::string(output.path));
        recent_.clear();
      },
      [&](const message::TracesWanted&) { answerWithTraces(); },
      [&](const message::TransitWanted& wanted) { answerWithTransit(wanted); },
      [&](const message::TransitClosed& closed) { pieces_.closeTransit(closed.transit); },
      [&](const message::PiecesDropped& dropped) { pieces_.drop(dropped.pieces); },
      [&](const message::TriggerAnswered& answered) {
        progress_.carriedOut = triggersBefore_ + answered.count;
        if (answered.isOver) answers_.push_back({triggersBefore_ + answered.count, std::exchange(recent_, {})});
      },
  };
  return std::visit(
      [&]<class Message>(const Message& message) {
        constexpr bool kIsServed = std::is_invocable_v<decltype(servers), const Message&>;
        if constexpr (kIsServed) servers(message);
        return kIsServed;
      },
      any);
}

void ProcessCollector::handleInWindow(message::Addressee to, const message::Any& any) {
  if (const auto* opened = std::get_if<message::WindowOpened>(&any); opened != nullptr && !windows_.contains(to)) {
    const WindowSetting setting{session_, channel_, pieces_, chosen_};
    if (session_.request().settings.window.kind == WindowRule::Kind::last) {
      windows_.emplace(to, collectLastSeconds(setting, process_));
    } else if (opened->isStaged) {
      windows_.emplace(to, collectInBackground(setting, process_));
    } else {
      windows_.emplace(to, collectDirectly(setting, *opened, process_));
    }
  }
  const auto found = windows_.find(to);
  if (found == windows_.end()) return session_.noteSomethingMissing();  // it could not be opened, and a notice said why
  expect(found->second->add(Scope::window, any));
  if (const auto* closed = std::get_if<message::WindowClosed>(&any); closed != nullptr && !closed->mayResume) {
    expect(found->second->end(""));
    windows_.erase(found);
  }
}

void ProcessCollector::expect(const std::optional<FutureTrace>& trace) {
  if (trace) recent_.push_back(*trace);
}

void ProcessCollector::answerWithTransit(const message::TransitWanted& wanted) {
  File file;
  try {
    file = pieces_.openTransit(wanted.transit);
  } catch (const std::exception& error) {
    return channel_.answer(error.what());
  }
  channel_.answer("");
  channel_.answer(file);
}

void ProcessCollector::answerWithTraces() {
  std::vector<std::string> paths;
  for (const FutureTrace& trace : recent_) {
    if (const std::optional<WrittenTrace>& written = trace.get()) paths.push_back(written->path);
  }
  channel_.answer(joinZeroTerminated(paths));
}

std::string ProcessCollector::globalsOf(const message::GlobalsWanted& wanted) {
  const auto loaded = process_.modules.find(wanted.module);
  if (loaded == process_.modules.end()) return {};
  std::vector<std::string> names;
  try {
    const fatbin::Platform platform{wanted.computeMajor, wanted.computeMinor, wanted.driverVersion};
    for (const fatbin::Variable& variable : fatbin::variablesOf(*loaded->second.image, platform))
      names.push_back(variable.name);
  } catch (const Error& error) {
    session_.tell(format("of the globals of a module in '{}', only those that the program asks for are saved: {}",
                         loaded->second.described.file, error.what()));
  }
  return joinZeroTerminated(names);
}

}  // namespace gpurr::inline recorder
