#include "analysis/compare/name_pairing.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <numeric>
#include <utility>

#include "gpu/kernel_name.h"

namespace gpurr::inline analysis {
namespace {

using Pairs = std::vector<std::pair<size_t, size_t>>;

bool isDigit(char character) { return std::isdigit(static_cast<unsigned char>(character)) != 0; }
bool isInWord(char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_'; }

// Words, and each other character by itself.
std::vector<std::string_view> tokensOf(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const size_t length = std::max<size_t>(1, std::ranges::find_if_not(text, isInWord) - text.begin());
    tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

// Such as CUB_200500_900_NS, _V_300001_SM_900, libcu++'s __4, and nvcc's _INTERNAL_ with a hash of the file's path.
bool changesWithBuild(std::string_view space) {
  if (space.starts_with("_INTERNAL_") || space.starts_with("_GLOBAL__N")) return true;
  const bool isInline =
      space.starts_with('_') || space.ends_with("_NS") || space.starts_with("CUB_") || space.starts_with("THRUST_");
  return isInline && std::ranges::any_of(space, isDigit);
}

// With relocatable code, nvcc puts a hash of the file's path before the symbol of a static kernel.
std::string withoutStaticPrefix(const std::string& symbol) {
  const size_t end = symbol.starts_with("__nv_static_") ? symbol.find("__Z") : std::string::npos;
  return end == std::string::npos ? symbol : symbol.substr(end + 1);
}

// A symbol that is too long to demangle has its namespaces as a length and a name.
std::string withoutMangledNamespaces(std::string_view symbol) {
  std::string kept;
  while (!symbol.empty()) {
    size_t digits = 0;
    size_t length = 0;
    for (; digits < symbol.size() && isDigit(symbol[digits]) && length < symbol.size(); ++digits)
      length = 10 * length + (symbol[digits] - '0');
    const bool isName = digits > 0 && digits + length <= symbol.size();
    if (isName && changesWithBuild(symbol.substr(digits, length))) {
      symbol.remove_prefix(digits + length);
      continue;
    }
    const size_t step = std::max<size_t>(1, digits);
    kept += symbol.substr(0, step);
    symbol.remove_prefix(step);
  }
  return kept;
}

std::string stableName(const std::string& symbol) {
  const std::string name = demangledName(withoutStaticPrefix(symbol));
  if (name.starts_with("_Z")) return withoutMangledNamespaces(name);
  const std::vector<std::string_view> tokens = tokensOf(name);
  std::string kept;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const bool isNamespace = at + 2 < tokens.size() && tokens[at + 1] == ":" && tokens[at + 2] == ":";
    if (isNamespace && changesWithBuild(tokens[at])) {
      at += 2;
    } else {
      kept += tokens[at];
    }
  }
  return kept;
}

// A generator may number only the second and later kernels of a name: "fusion", "fusion_1", "fusion.2".
std::string withoutNumbers(std::string name) {
  std::erase_if(name, isDigit);
  name.erase(name.find_last_not_of("_.") + 1);
  return name;
}

std::string tunedName(const std::string& symbol) { return withoutNumbers(stableName(symbol)); }
std::string familyName(const std::string& symbol) { return withoutNumbers(baseName(withoutStaticPrefix(symbol))); }

// Hashes of each word, and of each word with the one before it, so that their order counts too. Sorted.
std::vector<size_t> featuresOf(const std::string& symbol) {
  std::string name = stableName(symbol);
  std::ranges::replace(name, '_', ' ');
  std::vector<size_t> features;
  size_t previous = 0;
  for (const std::string_view token : tokensOf(name)) {
    if (!isInWord(token.front())) continue;
    const size_t hash = std::hash<std::string_view>()(token);
    features.insert(features.end(), {hash, hash + 31 * std::exchange(previous, hash) + 1});
  }
  std::ranges::sort(features);
  return features;
}

double similarityOf(const std::vector<size_t>& first, const std::vector<size_t>& second) {
  std::vector<size_t> shared;
  std::ranges::set_intersection(first, second, std::back_inserter(shared));
  return static_cast<double>(shared.size()) / static_cast<double>(1 + first.size() + second.size());
}

class Pairer {
 public:
  Pairer(const std::vector<std::string>& removed, const std::vector<std::string>& added)
      : names_{&removed, &added}, isPaired_{std::vector<bool>(removed.size()), std::vector<bool>(added.size())} {}

  void pairBy(std::string (*keyOf)(const std::string&)) {
    std::map<std::string, Relatives> byKey;
    for (const size_t side : {0, 1}) {
      for (size_t at = 0; at < names_[side]->size(); ++at) {
        if (!isPaired_[side][at]) byKey[keyOf((*names_[side])[at])][side].push_back(at);
      }
    }
    for (auto& [key, relatives] : byKey) pairAmong(relatives);
  }

  Pairs pairs() && { return std::move(pairs_); }

 private:
  using Relatives = std::array<std::vector<size_t>, 2>;

  void pairAmong(Relatives& relatives) {
    constexpr size_t kMostComparisons = 250'000;
    // Shorter names first, so that equally similar ones are paired in the order of their numbers.
    for (const size_t side : {0, 1}) {
      std::ranges::stable_sort(relatives[side], {}, [&](size_t at) {
        const std::string_view name = (*names_[side])[at];
        return std::pair(name.size(), name);
      });
    }
    const auto& [removed, added] = relatives;
    if (const size_t count = removed.size() * added.size(); count > 1 && count <= kMostComparisons)
      return pairMostSimilar(removed, added);
    for (size_t at = 0; at < std::min(removed.size(), added.size()); ++at) pair(removed[at], added[at]);
  }

  void pairMostSimilar(const std::vector<size_t>& removed, const std::vector<size_t>& added) {
    std::vector<std::vector<size_t>> features;
    features.reserve(added.size());
    for (const size_t at : added) features.push_back(featuresOf((*names_[1])[at]));
    std::vector<double> similarities;
    for (const size_t at : removed) {
      const std::vector<size_t> own = featuresOf((*names_[0])[at]);
      for (const auto& other : features) similarities.push_back(similarityOf(own, other));
    }
    std::vector<size_t> order(similarities.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](size_t at) { return similarities[at]; });
    for (const size_t at : order) pair(removed[at / added.size()], added[at % added.size()]);
  }

  void pair(size_t removed, size_t added) {
    if (isPaired_[0][removed] || isPaired_[1][added]) return;
    isPaired_[0][removed] = true;
    isPaired_[1][added] = true;
    pairs_.emplace_back(removed, added);
  }

  std::array<const std::vector<std::string>*, 2> names_;
  std::array<std::vector<bool>, 2> isPaired_;
  Pairs pairs_;
};

}  // namespace

Pairs pairNames(const std::vector<std::string>& removed, const std::vector<std::string>& added, Kinship kinship) {
  if (removed.empty() || added.empty()) return {};
  Pairer pairer(removed, added);
  pairer.pairBy(stableName);
  if (kinship >= Kinship::sameButForNumbers) pairer.pairBy(tunedName);
  if (kinship >= Kinship::sameFamily) pairer.pairBy(familyName);
  return std::move(pairer).pairs();
}

}  // namespace gpurr::inline analysis
