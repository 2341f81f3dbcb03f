#include "gpu/fence.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline gpu {
namespace {

// Lists of numbers: the UUID, attributes as pairs, the disabled bits, each SM's bit, and the kinds of the rules.
// Then come each rule's glob and disabled bits, and each GPC's SMs.
using List = std::vector<uint32_t>;
constexpr size_t kFixedLists = 5;

template <class To, class From>
std::vector<To> converted(const From& items) {
  std::vector<To> all;
  all.reserve(items.size());
  for (const auto item : items) all.push_back(static_cast<To>(item));
  return all;
}

List bitsOf(const TpcMask& mask) {
  List bits;
  for (uint32_t bit = 0; bit < mask.size(); ++bit) {
    if (mask[bit]) bits.push_back(bit);
  }
  return bits;
}

TpcMask maskOf(const List& bits) {
  TpcMask mask;
  for (const uint32_t bit : bits) mask.set(bit % mask.size());
  return mask;
}

Error damaged() { return badInput("{} is not as gpurr run sets it", kFenceVariable); }

}  // namespace

bool Fence::has(Rule::Kind kind) const { return std::ranges::count(rules, kind, &Rule::kind) > 0; }

std::string Fence::encode() const {
  std::vector<List> lists(kFixedLists);
  lists[0] = converted<uint32_t>(bytesOf(gpu));
  for (const auto& [id, value] : device.profile.attributes)
    lists[1].insert(lists[1].end(), {number(id), device.profile[id]});
  lists[2] = bitsOf(mask);
  for (uint16_t sm = 0; sm < device.topology.smCount(); ++sm)
    lists[3].push_back(number(device.topology.maskBitOf(SmId{sm})));
  for (const Rule& rule : rules) {
    lists[4].push_back(number(rule.kind));
    lists.insert(lists.end(), {converted<uint32_t>(bytesOfText(rule.glob)), bitsOf(rule.mask)});
  }
  for (const Topology::Gpc& gpc : device.topology.gpcs()) lists.push_back(converted<uint32_t>(gpc));

  std::string text;
  for (const List& list : lists) {
    for (const uint32_t value : list) text += format("{},", value);
    text += '/';
  }
  return text;
}

Fence Fence::decode(std::string_view text) {
  std::vector<List> lists;
  for (const std::string_view part : split(text, '/')) {
    List& list = lists.emplace_back();
    for (const std::string_view item : split(part, ',')) {
      if (const auto value = parseUnsigned(item)) list.push_back(static_cast<uint32_t>(*value));
    }
  }
  lists.pop_back();
  Fence fence;
  if (lists.size() <= kFixedLists || lists[0].size() != fence.gpu.size()) throw damaged();
  const size_t firstGpc = kFixedLists + 2 * lists[4].size();
  if (lists.size() <= firstGpc) throw damaged();

  std::ranges::copy(converted<char>(lists[0]), fence.gpu.begin());
  for (size_t at = 0; at + 1 < lists[1].size(); at += 2) {
    fence.device.profile.attributes[static_cast<Attribute>(lists[1][at])] = static_cast<int32_t>(lists[1][at + 1]);
  }
  fence.device.profile.validate();
  fence.mask = maskOf(lists[2]);
  for (size_t at = kFixedLists; at < firstGpc; at += 2) {
    const std::vector<char> glob = converted<char>(lists[at]);
    const auto kind = static_cast<Rule::Kind>(lists[4][fence.rules.size()]);
    fence.rules.push_back({kind, {glob.begin(), glob.end()}, maskOf(lists[at + 1])});
  }
  std::vector<Topology::Gpc> gpcs;
  for (const List& gpc : std::span(lists).subspan(firstGpc)) gpcs.push_back(converted<SmId>(gpc));
  fence.device.topology = Topology(converted<MaskBit>(lists[3]), std::move(gpcs));
  return fence;
}

}  // namespace gpurr::inline gpu
