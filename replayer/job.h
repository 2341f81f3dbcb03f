// What to replay (a Job), under what conditions (a Setting), and what came of it (a Result).
#pragma once

#include "replayer/plan/side_by_side.h"
#include "replayer/tolerance.h"

namespace gpurr::inline replayer {

struct Selection {
  LaunchSpan timed;              // the others run untimed, as they were recorded
  std::vector<int64_t> skipped;  // by index; negative ones count back from the end
};

struct Member {
  const Trace* trace = nullptr;  // from a file or made in memory; it must outlive whatever loads the job
  Selection launches;
  bool isMovable = false;  // beside a member with the same addresses, its memory is put elsewhere
};

enum class Protocol : uint8_t {
  alone,        // one member
  sideBySide,   // each member by itself, and then while all the others run in a loop
  interleaved,  // two members take turns. The second is the first with other code, and is judged against it
  ranks,        // each member has a GPU of its own, and they meet where they exchange data
};

struct Job {
  std::vector<Member> members;
  Protocol protocol = Protocol::alone;
  bool keepsPlacement = false;        // the SM and start of every block
  std::vector<Tolerance> tolerances;  // for the second member's results, when interleaved
  bool widens = false;                // as in PlanRequest
};

// Every stream of a member outranks every stream of the members below it, and the member's own order is kept.
enum class Priority : uint8_t { low, normal, high };
// Whether work is issued at once, or with the gaps that the host left.
enum class Pace : uint8_t { none, recorded };

// Both lists are by member. A member beyond a list's end runs as it was recorded.
struct Setting {
  std::vector<PartitionRules> byMember;
  std::vector<Priority> priorities;
  Pace pace = Pace::none;
  double standInScale = 1;  // multiplies the time of every launch that talks to other GPUs

  // One partition for all the work of each member.
  static Setting of(const std::vector<std::string>& partitions);
  bool operator==(const Setting&) const = default;
};

struct Result {
  std::vector<MemberRuns> byMember;  // `together` is empty unless they ran side by side or as ranks
  Notes diagnostics;                 // about the replay as a whole; each run has its own notes too
};

// Throws unless the job has the members that its protocol needs.
void requireWellFormed(const Job& job);
// What each member is to be planned with.
std::vector<Tenant> tenantsOf(const Job& job, const Setting& setting);

}  // namespace gpurr::inline replayer
