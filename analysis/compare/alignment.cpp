#include "analysis/compare/alignment.h"

#include <array>
#include <deque>
#include <numeric>

#include "analysis/compare/common_subsequence.h"
#include "analysis/compare/name_pairing.h"
#include "support/format.h"

namespace gpurr::inline analysis {
namespace {

using NameId = uint32_t;
constexpr NameId kNoName = UINT32_MAX;
constexpr size_t kBefore = 0;
constexpr size_t kAfter = 1;

// Numbers values in the order in which they first appear.
template <class Key>
class Numbering {
 public:
  uint32_t operator()(const Key& key) { return ids_.try_emplace(key, ids_.size()).first->second; }
  std::vector<Key> keys() const {
    std::vector<Key> all(ids_.size());
    for (const auto& [key, id] : ids_) all[id] = key;
    return all;
  }

 private:
  std::map<Key, uint32_t> ids_;
};

struct Work {
  OperationId operation{};
  NameId name = 0;
  Dim3 grid;
  Dim3 block;
};

class Aligner {
 public:
  Aligner(const Measured& before, const Measured& after) {
    Numbering<std::string> numbering;
    work_ = {workOf(before, numbering), workOf(after, numbering)};
    names_ = numbering.keys();
    for (const size_t side : {kBefore, kAfter}) {
      counts_[side].resize(names_.size());
      for (const Work& work : work_[side]) ++counts_[side][work.name];
    }
    successor_.resize(names_.size());
    std::iota(successor_.begin(), successor_.end(), 0);
    for (const std::string& name : names_) result_.groups.push_back({name});
  }

  Alignment align() && {
    renameBy(Kinship::sameSource);
    // A library has many kernels whose names differ only in numbers, and their places tell those apart best.
    renameByPlace(Kinship::sameButForNumbers);
    renameBy(Kinship::sameButForNumbers);
    renameByPlace(std::nullopt);
    renameBy(Kinship::sameFamily);
    setAsideOneSidedWork();

    // Work that is out of order is paired by its shape if it can be, and the rest in the order of its kernel.
    pairInOrder();
    pairAnywhere([](const Work& work) { return std::tuple(work.name, work.grid, work.block); }, /*isMove=*/true);
    pairAnywhere([](const Work& work) { return work.name; }, /*isMove=*/false);
    for (const size_t side : {kBefore, kAfter}) {
      for (const Work& work : work_[side]) leaveUnpaired(side, work);
    }
    std::erase_if(result_.groups, [](const Alignment::Group& group) {
      return group.pairs.empty() && group.removed.empty() && group.added.empty();
    });
    return std::move(result_);
  }

 private:
  static std::vector<Work> workOf(const Measured& measured, Numbering<std::string>& numbering) {
    const Trace& trace = measured.trace;
    std::vector<NameId> nameOfFunction;
    for (const Function& function : trace.functions) nameOfFunction.push_back(numbering(function.name));
    const Repetition* times = measured.run.typical();
    std::vector<Work> all;
    all.reserve(trace.operations.size());
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      if (operation.isUntimed) return;
      if (const auto* launch = operation.as<Launch>())
        return all.push_back({id, nameOfFunction[number(launch->function)], launch->grid, launch->block});
      // A recording times a graph as a whole.
      if (operation.isWork() || (times != nullptr && (*times)[id]))
        all.push_back({id, numbering(format("({})", kindOf(operation)))});
    });
    return all;
  }

  bool isOnlyOn(size_t side, NameId name) const { return counts_[side][name] > 0 && counts_[1 - side][name] == 0; }
  bool isRenameable(size_t side, NameId name) const { return isOnlyOn(side, name) && !names_[name].starts_with('('); }

  void rename(NameId former, NameId name) {
    successor_[former] = name;
    result_.groups[name].formerName = names_[former];
    counts_[kBefore][name] = std::exchange(counts_[kBefore][former], 0);
  }

  void applyRenames() {
    for (Work& work : work_[kBefore]) work.name = successor_[work.name];
  }

  // Where unpaired work lies: the shared names before and after its stretch, that stretch's length, and its position.
  using Place = std::tuple<NameId, NameId, size_t, size_t>;
  std::map<Place, std::vector<NameId>> placesOfOneSidedWork(size_t side) const {
    std::map<Place, std::vector<NameId>> places;
    const std::vector<Work>& work = work_[side];
    for (size_t first = 0, end = 0; first < work.size(); first = end + 1) {
      for (end = first; end < work.size() && isOnlyOn(side, work[end].name);) ++end;
      const NameId previous = first > 0 ? work[first - 1].name : kNoName;
      const NameId next = end < work.size() ? work[end].name : kNoName;
      for (size_t at = first; at < end; ++at)
        places[{previous, next, end - first, at - first}].push_back(work[at].name);
    }
    return places;
  }

  void renameByPlace(std::optional<Kinship> kinship) {
    std::map<std::pair<NameId, NameId>, uint64_t> votes;
    const auto placesAfter = placesOfOneSidedWork(kAfter);
    for (const auto& [place, former] : placesOfOneSidedWork(kBefore)) {
      const auto found = placesAfter.find(place);
      if (found == placesAfter.end()) continue;
      for (size_t at = 0; at < std::min(former.size(), found->second.size()); ++at)
        ++votes[{former[at], found->second[at]}];
    }
    for (const auto& [names, count] : votes) {
      const auto [former, name] = names;
      const bool isMajority = 2 * count > std::max(counts_[kBefore][former], counts_[kAfter][name]);
      if (!isMajority || !isRenameable(kBefore, former) || !isRenameable(kAfter, name)) continue;
      if (!kinship || !pairNames({names_[former]}, {names_[name]}, *kinship).empty()) rename(former, name);
    }
    applyRenames();
  }

  void renameBy(Kinship kinship) {
    std::array<std::vector<NameId>, 2> ids;
    std::array<std::vector<std::string>, 2> symbols;
    for (const size_t side : {kBefore, kAfter}) {
      for (NameId name = 0; name < names_.size(); ++name) {
        if (!isRenameable(side, name)) continue;
        ids[side].push_back(name);
        symbols[side].push_back(names_[name]);
      }
    }
    for (const auto& [removed, added] : pairNames(symbols[kBefore], symbols[kAfter], kinship))
      rename(ids[kBefore][removed], ids[kAfter][added]);
    applyRenames();
  }

  void leaveUnpaired(size_t side, const Work& work) {
    Alignment::Group& group = result_.groups[work.name];
    (side == kBefore ? group.removed : group.added).push_back(work.operation);
  }

  void setAsideOneSidedWork() {
    for (const size_t side : {kBefore, kAfter}) {
      std::erase_if(work_[side], [&](const Work& work) {
        if (isOnlyOn(side, work.name)) leaveUnpaired(side, work);
        return isOnlyOn(side, work.name);
      });
    }
  }

  // Takes the paired work out of both sides.
  void commit(const std::vector<std::pair<size_t, size_t>>& positions, bool isMove) {
    for (const auto& [first, second] : positions) {
      Work& before = work_[kBefore][first];
      Work& after = work_[kAfter][second];
      result_.groups[after.name].pairs.emplace_back(before.operation, after.operation);
      if (isMove) ++result_.groups[after.name].moved;
      before.name = after.name = kNoName;
    }
    for (std::vector<Work>& side : work_) std::erase_if(side, [](const Work& work) { return work.name == kNoName; });
  }

  void pairInOrder() {
    Numbering<std::tuple<NameId, Dim3, Dim3>> numbering;
    std::array<std::vector<uint32_t>, 2> keys;
    for (const size_t side : {kBefore, kAfter}) {
      keys[side].reserve(work_[side].size());
      for (const Work& work : work_[side]) keys[side].push_back(numbering({work.name, work.grid, work.block}));
    }
    commit(commonSubsequence(keys[kBefore], keys[kAfter]), /*isMove=*/false);
  }

  template <class KeyOf>
  void pairAnywhere(const KeyOf& keyOf, bool isMove) {
    std::map<std::invoke_result_t<KeyOf, Work>, std::deque<size_t>> waiting;
    for (size_t at = 0; at < work_[kBefore].size(); ++at) waiting[keyOf(work_[kBefore][at])].push_back(at);
    std::vector<std::pair<size_t, size_t>> positions;
    for (size_t at = 0; at < work_[kAfter].size(); ++at) {
      const auto found = waiting.find(keyOf(work_[kAfter][at]));
      if (found == waiting.end() || found->second.empty()) continue;
      positions.emplace_back(found->second.front(), at);
      found->second.pop_front();
    }
    commit(positions, isMove);
  }

  std::array<std::vector<Work>, 2> work_;  // what is not yet paired
  std::vector<std::string> names_;
  std::array<std::vector<uint64_t>, 2> counts_;  // by name
  std::vector<NameId> successor_;
  Alignment result_;  // has a group for every name while the alignment is being built
};

}  // namespace

std::vector<OperationId> Alignment::Group::before() const {
  std::vector<OperationId> all = removed;
  for (const auto& pair : pairs) all.push_back(pair.first);
  return all;
}

std::vector<OperationId> Alignment::Group::after() const {
  std::vector<OperationId> all = added;
  for (const auto& pair : pairs) all.push_back(pair.second);
  return all;
}

Alignment align(const Measured& before, const Measured& after) { return Aligner(before, after).align(); }

}  // namespace gpurr::inline analysis
