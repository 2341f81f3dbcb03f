// What changed between two runs, and whether that passes.
#pragma once

#include "analysis/compare/limits.h"
#include "analysis/compare/measured.h"
#include "analysis/summary/kernel_times.h"
#include "analysis/summary/statistics.h"
#include "support/notes.h"

namespace gpurr::inline analysis {

// `worse` is for a limit that was broken, where no time is slower.
enum class Verdict : uint8_t { same, faster, slower, worse, inconclusive };
std::string_view nameOf(Verdict verdict);
inline bool fails(Verdict verdict) { return verdict == Verdict::slower || verdict == Verdict::worse; }

enum class Grouping : uint8_t { kernel, stream, range };

constexpr double kDefaultThreshold = 0.05;

struct Criteria {
  std::optional<double> threshold;       // these two override the top of the limits file
  std::optional<Nanoseconds> minChange;  // for each launch of a kernel
  Limits limits;
  Grouping grouping = Grouping::kernel;  // whose rows can fail the comparison, besides the total
  bool isStructureOnly = false;
  bool allowsMixedBackends = false;
  bool isInterleaved = false;  // the runs took turns in one process, so they share that process's bias
};

struct Comparison {
  struct Side {
    std::string trace;
    std::optional<size_t> runIndex;
    std::optional<RunInfo> run;  // none for a binary
    std::string gpu;
    size_t repetitions = 0;
    Nanoseconds total{};  // from the first start to the last end
    Nanoseconds work{};   // all durations added up, whether they overlap or have gaps between them
    Tail tail;            // of the total
  };

  // A group of work on one side.
  struct Share {
    uint64_t count = 0;  // zero where it is on the other side only
    Nanoseconds time{};  // the median of its sums in each repetition
    Tail tail;           // of single launches
    Footprint footprint;
  };
  // As fractions of the base.
  struct Shift {
    double change = 0;
    double low = 0;
    double high = 0;
  };
  struct Row {
    std::string name;
    std::string formerName;
    Share before;
    Share after;
    std::optional<Shift> shift;  // for a kernel, of the launches that both sides have
    Verdict verdict = Verdict::same;
    bool isJudged = false;  // whether its verdict counts towards that of the whole
    std::vector<Reason> reasons;
    std::vector<std::string> breaches;

    Nanoseconds change() const { return after.time - before.time; }
    bool failsComparison() const { return isJudged && fails(verdict); }
  };
  // In launches, copies and fills; for binaries, in kernels.
  struct Edits {
    uint64_t paired = 0;
    uint64_t added = 0;
    uint64_t removed = 0;
    uint64_t renamed = 0;
    uint64_t moved = 0;
  };

  // One thing that changed, in words.
  struct Cause {
    enum class Kind : uint8_t {
      exitStatus,
      hostWaits,
      overlap,
      split,
      fused,
      precision,
      replaced,
      added,
      removed,
      bytes,
      resources,
      launchSize,
      code,
      time,
      placement,
      arguments,
      results
    };
    Kind kind{};
    std::string text;
    Nanoseconds time{};  // what it added; negative if it saved time, and zero if that is not known
    double share = 0;    // that time as a fraction of the base's
    std::string range;   // the innermost NVTX range of most of its work, if there is one
    std::string source;  // the module and line that issued most of it, if those were recorded
  };

  Side before;
  Side after;
  bool judgesTimes = true;
  bool judgesWork = false;  // instead of the total, which would hold the host's gaps
  double threshold = kDefaultThreshold;
  Grouping grouping = Grouping::kernel;
  Edits edits;
  Row whole;
  // Those that fail come first, then the largest change, whichever its direction.
  std::vector<Row> kernels;
  std::vector<Row> streams;
  std::vector<Row> ranges;  // NVTX ranges by name
  Verdict verdict = Verdict::inconclusive;
  Notes doubts;  // why it is inconclusive
  Notes notes;
  std::vector<Cause> causes;  // the few that explain the most, in that order
};

std::string_view nameOf(Comparison::Cause::Kind kind);

// Throws if times are to be judged and a run has none.
Comparison compare(const Measured& before, const Measured& after, const Criteria& criteria);

void sortByImportance(std::vector<Comparison::Row>& rows);

}  // namespace gpurr::inline analysis
