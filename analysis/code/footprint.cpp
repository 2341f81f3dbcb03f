#include "analysis/code/footprint.h"

#include "support/format.h"

namespace gpurr::inline analysis {

bool isWorse(Resource resource, double amount, double than) {
  return resource == Resource::occupancy ? amount < than : amount > than;
}

std::string formatAmount(Resource resource, double amount) {
  if (resource == Resource::occupancy) return format("{:.3g}%", 100 * amount);
  return format("{:.0f}{}", amount, resource == Resource::spillBytes || resource == Resource::sharedBytes ? " B" : "");
}

void widen(Footprint& footprint, const Footprint& other) {
  for (const auto& [resource, amount] : other) {
    double& worst = footprint.try_emplace(resource, amount).first->second;
    if (isWorse(resource, amount, worst)) worst = amount;
  }
}

std::string Reason::describe() const { return before.empty() ? what : format("{} {} -> {}", what, before, after); }

}  // namespace gpurr::inline analysis
