#include "replayer/plan/meetings.h"

#include <algorithm>
#include <set>

namespace gpurr::inline replayer {
namespace {

constexpr uint32_t kEveryPeer = Exchange::Buffer::kEveryPeer;

// What the ranks of one meeting agree on. Where one rank has several such, they are paired in their order.
struct Key {
  uint64_t communicator = 0;
  uint32_t size = 0;
  uint64_t sequence = 0;
  uint32_t from = kEveryPeer;
  uint32_t to = kEveryPeer;
  auto operator<=>(const Key&) const = default;
};

bool isCollective(const Exchange& exchange) {
  const auto isForAll = [](const Exchange::Buffer& buffer) { return buffer.peer == kEveryPeer; };
  return exchange.communicator.size == 0 || std::ranges::any_of(exchange.inputs, isForAll) ||
         std::ranges::any_of(exchange.outputs, isForAll);
}

struct Role {
  Key key;
  bool isSender = false;
};

// One launch can hold a collective, sends and receives.
std::vector<Role> rolesIn(const Exchange& exchange) {
  const auto& [communicator, rank, size] = exchange.communicator;
  std::vector<Role> roles;
  if (isCollective(exchange)) roles.push_back({{communicator, size, exchange.sequence}});
  for (const Exchange::Buffer& sent : exchange.inputs) {
    if (sent.peer != kEveryPeer && sent.peer != rank) roles.push_back({{communicator, size, 0, rank, sent.peer}, true});
  }
  for (const Exchange::Buffer& received : exchange.outputs) {
    if (received.peer != kEveryPeer && received.peer != rank)
      roles.push_back({{communicator, size, 0, received.peer, rank}});
  }
  return roles;
}

// Without an id, only a communicator of the whole job is sure to have the same ranks wherever it is seen.
bool canBeMatched(const Communicator& communicator, const Trace& trace, size_t members) {
  const size_t jobSize = trace.origin.rank ? trace.origin.rank->size : members;
  return communicator.id != 0 || communicator.size == 0 || communicator.size == jobSize;
}

}  // namespace

Meetings::Meetings(std::span<const Trace* const> ranks) {
  std::map<std::pair<Key, uint64_t>, Meeting> found;
  for (uint32_t member = 0; member < ranks.size(); ++member) {
    std::map<std::pair<Key, bool>, uint64_t> seen;
    for (const auto& [id, standIn] : ranks[member]->standIns) {
      if (!canBeMatched(standIn.exchange.communicator, *ranks[member], ranks.size())) continue;
      for (const auto& [key, isSender] : rolesIn(standIn.exchange)) {
        Meeting& meeting = found[{key, seen[{key, isSender}]++}];
        meeting.isSend = key.from != kEveryPeer;
        meeting.seats.insert(isSender ? meeting.seats.begin() : meeting.seats.end(), {member, id});
      }
    }
    unmatched += ranks[member]->standIns.size();
  }

  std::set<Seat> seated;
  for (auto& [key, meeting] : found) {
    if (meeting.seats.size() < 2) continue;
    seated.insert(meeting.seats.begin(), meeting.seats.end());
    all.push_back(std::move(meeting));
  }
  unmatched -= seated.size();
}

}  // namespace gpurr::inline replayer
