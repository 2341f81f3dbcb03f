#include "gpu/fence_mailbox.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline gpu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "gpurr-fence";

struct Letter {
  std::atomic<uint64_t> edits;  // odd while the text is being written
  std::array<char, 256 * kKiB> text;
};

Letter& letterIn(const Mapping& mapping) { return *reinterpret_cast<Letter*>(mapping.data()); }

File mailboxOf(pid_t process) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(format("/proc/{}/fd", process), error)) {
    std::error_code isClosed;
    if (fs::read_symlink(entry, isClosed) == format("/memfd:{} (deleted)", kName))
      return {open(entry.path().c_str(), O_RDWR | O_CLOEXEC), entry.path()};
  }
  if (error == std::errc::no_such_file_or_directory) throw badInput("there is no process {}", process);
  if (error) throw unavailable("cannot look into process {}: {}", process, error.message());
  throw badInput("process {} has not started CUDA under gpurr run, nor used the mask library", process);
}

Fence fenceAtStartOf(pid_t process) {
  const std::string prefix = format("{}=", kFenceVariable);
  std::ifstream environment(format("/proc/{}/environ", process));
  for (std::string variable; std::getline(environment, variable, '\0');) {
    if (variable.starts_with(prefix)) return Fence::decode(variable.substr(prefix.size()));
  }
  return {};
}

// A range may have been open since the process began, and streams are numbered from there.
void requireRulesAreFollowed(pid_t process, const Fence& fence) {
  const Fence known = fenceAtStartOf(process);
  for (const Fence::Rule& rule : fence.rules) {
    const auto isSame = [&](const Fence::Rule& other) { return other.kind == rule.kind && other.glob == rule.glob; };
    if (rule.kind == Fence::Rule::Kind::range && std::ranges::none_of(known.rules, isSame))
      throw badInput("process {} was started without a rule for NVTX range '{}'", process, printable(rule.glob));
    if (rule.kind == Fence::Rule::Kind::stream && !known.has(rule.kind))
      throw badInput("process {} was started without a rule for any stream", process);
  }
}

}  // namespace

FenceMailbox::FenceMailbox()
    : file_(File::inMemory(kName, sizeof(Letter))), letter_(Mapping::shared(file_, 0, sizeof(Letter))) {}

std::optional<Fence> FenceMailbox::take() {
  const Letter& letter = letterIn(letter_);
  const uint64_t edits = letter.edits;
  if (edits == taken_ || edits % 2 == 1) return std::nullopt;
  const std::string text(letter.text.begin(), std::ranges::find(letter.text, '\0'));
  if (letter.edits != edits) return std::nullopt;
  taken_ = edits;
  return Fence::decode(text);
}

void sendFence(pid_t process, const Fence& fence) {
  const File file = mailboxOf(process);
  requireRulesAreFollowed(process, fence);
  if (file.size() != sizeof(Letter)) throw unavailable("process {} uses another version of gpurr", process);
  const Mapping mapping = Mapping::shared(file, 0, sizeof(Letter));
  Letter& letter = letterIn(mapping);
  const std::string text = fence.encode();
  if (text.size() >= letter.text.size()) throw badInput("the rules are too long to send to a process");
  if (flock(file.descriptor(), LOCK_EX) != 0) throw systemError("cannot lock " + file.name());
  letter.edits |= 1;
  *std::ranges::copy(text, letter.text.begin()).out = '\0';
  ++letter.edits;
}

}  // namespace gpurr::inline gpu
