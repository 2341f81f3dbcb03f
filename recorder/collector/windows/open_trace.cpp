#include "recorder/collector/windows/open_trace.h"

#include "support/text.h"
#include "support/units.h"
#include "traces/format/reader.h"

namespace gpurr::inline recorder {

OpenTrace::OpenTrace(const WindowSetting& setting, const message::WindowOpened& opened, const ProcessState& process,
                     Feed feed)
    : session_(setting.session),
      channel_(setting.channel),
      chosen_(setting.chosen),
      rank_(rankOf(opened)),
      file_(output()),
      path_(session_.request().minLaunches == 0 ? reveal() : ""),
      builder_(file_.open(), opened, process, session_.request().settings, feed == Feed::live ? &channel_ : nullptr),
      snapshot_(session_, path_.empty() ? output() : path_, opened.snapshotBytes, feed == Feed::live) {}

std::string OpenTrace::reveal() {
  const TraceNames names = session_.nextTraceNames(chosen_.get(), rank_);
  file_.reveal(names.path);
  plainPath_ = names.plain;
  return names.path;
}

void OpenTrace::add(Scope scope, const message::Any& any, std::span<const SharedPiece> named) {
  if (scope == Scope::process) {
    // Calls that fail while the libraries shut down do not count against the trace.
    if (!closed_ || !std::holds_alternative<message::Lost>(any)) builder_.add(any);
    return;
  }
  for (const SharedPiece& piece : named) {
    builder_.add(std::get<message::StagedPieces>(any), *piece);
    snapshot_.saved(piece->size());
    if (isTooLarge()) break;
  }
  builder_.add(any);
  if (std::holds_alternative<message::TimestampsTaken>(any)) return;
  if (const auto* piece = std::get_if<message::Piece>(&any)) snapshot_.saved(piece->bytes.size());
  if (path_.empty() && (isTooLarge() || builder_.launches() >= session_.request().minLaunches)) path_ = reveal();
  const auto* closed = std::get_if<message::WindowClosed>(&any);
  closed_ = closed != nullptr ? std::optional(*closed) : std::nullopt;
  if (isTooLarge() && (!closed_ || closed_->mayResume)) channel_.hangUp();
}

std::optional<WrittenTrace> OpenTrace::finish(const Cut& cut) {
  if (!closed_ && (isTooLarge() || !cut.why.empty())) {
    const std::string atLimit =
        format("the recording stopped at its size limit of {}", formatSize(session_.request().maxBytes));
    builder_.lose(isTooLarge() ? atLimit : cut.why, isTooLarge() || cut.breaksReplay);
  }
  if (path_.empty()) {
    if (closed_) tellOfLostWork();
    session_.noteDropped();
    return std::nullopt;
  }
  builder_.flush();
  builder_.finish(session_.topologyOf(builder_.deviceUuid()));
  file_.commit();
  session_.noteFinished({path_, plainPath_});
  WrittenTrace written{path_, builder_.bytesWritten(), builder_.launches(),
                       Gaps{.losses = builder_.losses()}.describe(), builder_.savings()};
  if (!written.missing.empty()) session_.noteSomethingMissing();
  if (chosen_ && written.missing.empty()) return written;  // it is enough that the program is told
  session_.tell(
      format("wrote {}: {}, {}", path_, counted(written.launches, "launch", "launches"), formatSize(written.bytes)));
  for (const std::string& gap : written.missing) session_.tell("it is incomplete: " + gap);
  return written;
}

// A window that was given up has few launches too, and must not be dropped without a word.
void OpenTrace::tellOfLostWork() {
  if (const auto missing = Gaps{.losses = builder_.losses()}.missingWork()) {
    session_.noteSomethingMissing();
    session_.tellOnce("a trace that is dropped for having too few launches was incomplete: " + *missing);
  }
}

void OpenTrace::keepPrefix() {
  if (!path_.empty()) session_.tell(format("{} holds what was written until then", file_.keepUnfinished()));
}

}  // namespace gpurr::inline recorder
