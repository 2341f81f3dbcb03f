#include "gpu/partition_spec.h"

#include <algorithm>
#include <cmath>

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/text.h"
#include "support/typed_text.h"

namespace gpurr::inline gpu {
namespace {

using Spec = PartitionSpec;

std::vector<uint32_t> parseIds(std::string_view list) {
  std::vector<uint32_t> ids;
  for (const std::string_view item : split(list, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const auto first = parseUnsigned(trimmed(ends.front()));
    const auto last = parseUnsigned(trimmed(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last) {
      throw badInput("'{}' is neither an id nor an ascending range", printable(item));
    }
    if (*last >= kMaxSms) throw badInput("no GPU has an id as large as {}", *last);
    for (uint64_t id = *first; id <= *last; ++id) ids.push_back(static_cast<uint32_t>(id));
  }
  return ids;
}

Spec::DisabledTpcs parseMask(std::string_view digits) {
  if (digits.size() < 3 || !(digits.starts_with("0x") || digits.starts_with("0X"))) {
    throw badInput("a mask is hexadecimal and starts with 0x");
  }
  Spec::DisabledTpcs disabled;
  for (size_t at = digits.size() - 1; at >= 2; --at) {
    const auto nibble = parseUnsigned(digits.substr(at, 1), 16);
    if (!nibble) throw badInput("'{}' is not a hexadecimal digit", printable(digits.substr(at, 1)));
    for (int bit = 0; bit < 4; ++bit) disabled.byTpcId.push_back((*nibble >> bit & 1) != 0);
  }
  return disabled;
}

Spec::Amount parseAmount(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::string_view layout = parts.size() > 1 ? parts[1] : "packed";
  if (parts.size() > 2 || (layout != "packed" && layout != "spread")) {
    throw badInput("only /packed or /spread may follow a number of SMs");
  }
  const bool isPercentage = parts[0].ends_with('%');
  const auto quantity = parseDecimal(parts[0].substr(0, parts[0].size() - (isPercentage ? 1 : 0)));
  if (!quantity) throw badInput("this is not a valid partition");
  if (*quantity <= 0) throw badInput("a partition needs at least one SM");
  if (isPercentage && *quantity > 100) throw badInput("a partition cannot be larger than the GPU");
  if (!isPercentage && *quantity != std::floor(*quantity)) throw badInput("a number of SMs must be whole");
  return {*quantity, isPercentage, layout == "spread"};
}

// "GPC : 1" becomes "gpc:1", and "50 % / Spread" becomes "50%/spread". A list of ids, or a mask, stays as it is.
std::string plainSpellingOf(std::string_view typed) {
  if (const size_t colon = typed.find(':'); colon != std::string_view::npos)
    return format("{}:{}", asKeyword(typed.substr(0, colon)), trimmed(typed.substr(colon + 1)));
  std::vector<std::string> parts;
  for (const std::string_view part : split(typed, '/')) {
    std::string& word = parts.emplace_back(asKeyword(part));
    if (word.ends_with('%')) word = asKeyword(word.substr(0, word.size() - 1)) + '%';
  }
  return joined(parts, "/");
}

Spec::Choice parse(std::string_view text) {
  if (text == "all") return Spec::Whole{};
  if (text.starts_with("sm:")) return Spec::Ids{Spec::Ids::Of::sm, parseIds(text.substr(3))};
  if (text.starts_with("tpc:")) return Spec::Ids{Spec::Ids::Of::tpc, parseIds(text.substr(4))};
  if (text.starts_with("gpc:")) return Spec::Ids{Spec::Ids::Of::gpc, parseIds(text.substr(4))};
  if (text.starts_with("mask:")) return parseMask(text.substr(5));
  return parseAmount(text);
}

void append(std::vector<SmId>& sms, const std::vector<SmId>& more) { sms.insert(sms.end(), more.begin(), more.end()); }

std::vector<SmId> smsOf(Spec::Whole /*whole*/, const Topology& topology) { return Partition::whole(topology).sms(); }

std::vector<SmId> smsOf(const Spec::Amount& amount, const Topology& topology) {
  const double count = amount.isPercentage ? std::ceil(amount.quantity * topology.smCount() / 100) : amount.quantity;
  if (count > topology.smCount()) throw badInput("this GPU has only {} SMs", topology.smCount());

  std::vector<SmId> sms;
  if (amount.spread) {
    sms = Partition::whole(topology).sms();
  } else {
    std::vector<Topology::Gpc> largestFirst = topology.gpcs();
    std::ranges::stable_sort(largestFirst, std::greater{}, [](const Topology::Gpc& gpc) { return gpc.size(); });
    for (const Topology::Gpc& gpc : largestFirst) append(sms, gpc);
  }
  sms.resize(static_cast<size_t>(count));
  return sms;
}

std::vector<SmId> smsOf(const Spec::Ids& list, const Topology& topology) {
  const auto require = [](uint32_t id, size_t count, std::string_view what) {
    if (id >= count) throw badInput("this GPU has no {0} {1}; its {0}s are 0 to {2}", what, id, count - 1);
    return id;
  };
  std::vector<SmId> sms;
  for (const uint32_t id : list.ids) {
    switch (list.of) {
      case Spec::Ids::Of::sm: sms.push_back(static_cast<SmId>(require(id, topology.smCount(), "SM"))); break;
      case Spec::Ids::Of::tpc: append(sms, topology.tpcs()[require(id, topology.tpcs().size(), "TPC")].sms); break;
      case Spec::Ids::Of::gpc:
        if (!topology.measured()) throw badInput("the GPCs of this GPU were never measured");
        append(sms, topology.gpcs()[require(id, topology.gpcs().size(), "GPC")]);
        break;
    }
  }
  std::ranges::sort(sms);
  sms.erase(std::ranges::unique(sms).begin(), sms.end());
  return sms;
}

// Bits beyond the last TPC are ignored, since masks such as ~0xff set them.
std::vector<SmId> smsOf(const Spec::DisabledTpcs& disabled, const Topology& topology) {
  std::vector<SmId> sms;
  for (size_t tpc = 0; tpc < topology.tpcs().size(); ++tpc) {
    if (tpc >= disabled.byTpcId.size() || !disabled.byTpcId[tpc]) append(sms, topology.tpcs()[tpc].sms);
  }
  if (sms.empty()) throw badInput("it disables every TPC of this GPU");
  return sms;
}

}  // namespace

PartitionSpec::PartitionSpec(std::string_view spelling) : spelling_(plainSpellingOf(spelling)) {
  try {
    choice_ = parse(spelling_);
  } catch (const Error& error) {
    throw error.within(format("partition '{}'", printable(spelling)))
        .advising("all, 48, 50%, 48/spread, sm:0-31, tpc:0-15, gpc:1,2 or mask:0xff00");
  }
}

std::vector<SmId> PartitionSpec::smsOn(const Topology& topology) const {
  try {
    std::vector<SmId> sms = std::visit([&](const auto& choice) { return smsOf(choice, topology); }, choice_);
    std::ranges::sort(sms);
    return sms;
  } catch (const Error& error) {
    throw error.within(format("partition '{}'", spelling_));
  }
}

Partition PartitionSpec::resolve(const Topology& topology, Notes& notes) const {
  const std::vector<SmId> asked = smsOn(topology);
  Partition partition(spelling_, asked, topology);
  if (partition.smCount() != asked.size()) {
    notes.push_back(diagnostics::partitionWidened(spelling_, asked.size(), partition.smCount()));
  }
  return partition;
}

}  // namespace gpurr::inline gpu
