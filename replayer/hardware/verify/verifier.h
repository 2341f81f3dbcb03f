// Compares what replays computed with what the recorded program did.
#pragma once

#include <functional>
#include <set>

#include "support/notes.h"
#include "traces/model/trace.h"

namespace gpurr {

// What a pass shows at a check, or at a copy to the host.
struct CheckedResult {
  OperationId operation{};
  Content digest;
  std::function<Bytes(size_t piece)> read;
};

using Observer = std::function<void(const CheckedResult&)>;

const Content& expectedOf(const Trace& trace, OperationId operation);

class Verifier {
 public:
  explicit Verifier(const Trace& trace) : trace_(trace) {}

  // Seeing a result in two passes tells a wrong replay from a kernel that never repeats. It refers to this object.
  Observer observer();
  bool differs() const;
  bool isExact() const;

  // For new code. What the old code gets exactly has no excuse for varying; what it does not cannot be checked.
  // Results in `close` are within a tolerance.
  void judgeBeside(const Verifier& ofOldCode, const std::set<OperationId>& close);

  // Adds notes that name what differs.
  Verification conclude(Notes& notes) const;

 private:
  enum class Outcome : uint8_t { identical, close, different, varying, uncheckable };

  struct Observed {
    Content latest;
    Outcome outcome{};
  };

  const Trace& trace_;
  std::map<OperationId, Observed> observed_;
};

}  // namespace gpurr
