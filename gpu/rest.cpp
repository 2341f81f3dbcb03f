#include "gpu/rest.h"

#include "support/error.h"
#include "support/typed_text.h"

namespace gpurr::inline gpu {

std::optional<PartitionSpec> parseUnlessRest(std::string_view spelling) {
  if (asKeyword(spelling) == "rest") return std::nullopt;
  return PartitionSpec(spelling);
}

PartitionSpec restOf(std::span<const PartitionSpec> taken, const Topology& topology) {
  if (taken.empty()) throw badInput("'rest' is what other partitions leave, and no other was given");
  std::vector<SmId> left = Partition::whole(topology).sms();
  std::vector<std::string> names;
  for (const PartitionSpec& spec : taken) {
    const Partition partition = spec.resolve(topology);
    std::erase_if(left, [&](SmId sm) { return std::ranges::binary_search(partition.sms(), sm); });
    names.push_back(spec.spelling());
  }
  if (left.empty()) throw badInput("no SM is left for 'rest' beside {}", joined(names, " and "));
  return PartitionSpec("sm:" + formatSms(left));
}

}  // namespace gpurr::inline gpu
