#include "recorder/collector/snapshot_reporter.h"

#include <filesystem>

#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

constexpr uint64_t kWorthTelling = 16 * kMiB;
constexpr uint64_t kUsualBytesPerNanosecond = 2;
constexpr std::chrono::seconds kProgressInterval(2);

}  // namespace

SnapshotReporter::SnapshotReporter(Session& session, const std::string& path, uint64_t bytes, bool programWaits)
    : session_(session), total_(bytes >= kWorthTelling ? bytes : 0) {
  if (total_ == 0) return;
  const std::string pause = formatDuration(Nanoseconds(bytes / kUsualBytesPerNanosecond));
  session_.tell(format("saving {} of memory to {}; the program {}", formatSize(bytes), path,
                       programWaits ? "pauses for about " + pause : "does not wait for that"));
  // This is only a warning: zeros and repeated pieces take no room, and a framework's pool is mostly those.
  std::error_code unknown;
  const uint64_t free = std::filesystem::space(std::filesystem::absolute(path).parent_path(), unknown).available;
  if (!unknown && free < bytes) {
    session_.tell(format("only {} is free there; if it fills, {} and the program goes on", formatSize(free),
                         programWaits ? "the recording ends" : "the trace is lost"));
  }
}

void SnapshotReporter::saved(uint64_t bytes) {
  if (saved_ >= total_) return;
  saved_ += bytes;
  const Clock::time_point now = Clock::now();
  if (saved_ >= total_) {
    const Nanoseconds taken = now - began_;
    session_.tell(format("saved it in {} ({:.1f} GB/s)", formatDuration(taken),
                         static_cast<double>(total_) / static_cast<double>(taken.count())));
  } else if (now - lastTold_ > kProgressInterval) {
    session_.tell(format("saved {}%", 100 * saved_ / total_));
    lastTold_ = now;
  }
}

}  // namespace gpurr::inline recorder
