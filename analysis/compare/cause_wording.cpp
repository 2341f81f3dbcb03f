#include "analysis/compare/cause_wording.h"

#include <array>
#include <cctype>
#include <cmath>

#include "gpu/kernel_name.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr::inline analysis {
namespace {

using Cause = Comparison::Cause;
using Kind = Cause::Kind;
using Row = Comparison::Row;
using Names = std::vector<std::string>;

bool mentions(const std::string& symbol, std::initializer_list<std::string_view> words) {
  std::string name = demangledName(symbol);
  for (char& character : name) character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

// cuBLAS gives the types as letters: nvjet_tst_… or, from CUDA 13 on, nvjet_sm90_tst_….
std::string_view precisionOfNvjet(std::string_view symbol) {
  const std::vector<std::string_view> words = split(symbol, '_');
  const size_t types = words.size() > 1 && words[1].starts_with("sm") ? 2 : 1;
  switch (types < words.size() && !words[types].empty() ? words[types].front() : ' ') {
    case 'q': return "fp8";
    case 't': return "bf16";
    case 'h': return "fp16";
    case 's': return "fp32";
    default: return {};
  }
}

// The type of a matrix product's inputs, by the names that cuBLAS and CUTLASS give their kernels. A name may also hold
// the wider type of the accumulator, so narrow types are looked for first. Empty for any other kernel.
std::string_view precisionOf(const std::string& symbol) {
  if (symbol.starts_with("nvjet_")) return precisionOfNvjet(symbol);
  if (!mentions(symbol, {"gemm", "gemv", "matmul"})) return {};
  if (mentions(symbol, {"e4m3", "e5m2"})) return "fp8";
  if (mentions(symbol, {"bf16", "bfloat16"})) return "bf16";
  if (mentions(symbol, {"f16", "fp16", "hgemm", "half"})) return "fp16";
  if (mentions(symbol, {"tf32", "tfloat32"})) return "tf32";
  if (mentions(symbol, {"f64", "dgemm", "double"})) return "fp64";
  return mentions(symbol, {"f32", "sgemm", "float"}) ? "fp32" : "";
}

std::optional<Cause> changeOfPrecision(const Names& removed, const Names& added) {
  const auto isProduct = [](const std::string& name) { return !precisionOf(name).empty(); };
  const auto former = std::ranges::find_if(removed, isProduct);
  const auto product = std::ranges::find_if(added, isProduct);
  if (former == removed.end() || product == added.end() || precisionOf(*former) == precisionOf(*product))
    return std::nullopt;
  return Cause{Kind::precision, format("a matrix product now runs in {}, not {}: {} became {}", precisionOf(*product),
                                       precisionOf(*former), nameInSentence(*former), nameInSentence(*product))};
}

std::string listOf(const Names& symbols) {
  constexpr size_t kMostNamed = 3;
  Names names;
  for (const std::string& symbol : symbols) {
    if (names.size() > kMostNamed) break;
    const std::string name = nameInSentence(symbol);
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  if (names.size() > kMostNamed) names.back() = "others";
  return joined(names);
}

// "12 copies were"
std::string amountOf(const Names& names, uint64_t places) {
  const uint64_t count = names.size() * places;
  const auto areAll = [&](std::string_view word) {
    return std::ranges::all_of(names, [&](const std::string& name) { return mentions(name, {word}); });
  };
  if (areAll("copy")) return counted(count, "copy was", "copies were");
  if (areAll("(fill)")) return counted(count, "fill was", "fills were");
  return counted(count, "launch was", "launches were");
}

// PyTorch has a vectorized kernel for contiguous tensors, and a slower one for all others.
std::optional<Cause> lossOfContiguity(const Names& removed, const Names& added) {
  const auto isStrided = [](const std::string& name) { return mentions(name, {"at::native::elementwise_kernel<"}); };
  if (removed.size() != 1 || !mentions(removed.front(), {"at::native::vectorized_elementwise_kernel<"}) ||
      !std::ranges::all_of(added, isStrided))
    return std::nullopt;
  const auto isCopy = [](const std::string& name) { return mentions(name, {"copy"}); };
  const size_t copies = std::ranges::count_if(added, isCopy) - (isCopy(removed.front()) ? 1 : 0);
  if (added.size() != copies + 1) return std::nullopt;
  return Cause{Kind::replaced,
               format("a tensor is no longer contiguous: {} became a strided kernel{}", nameInSentence(removed.front()),
                      copies == 0 ? "" : " and " + counted(copies, "copy", "copies"))};
}

Cause replacedBy(const Names& removed, const Names& added) {
  if (std::optional<Cause> cause = changeOfPrecision(removed, added)) return *cause;
  if (std::optional<Cause> cause = lossOfContiguity(removed, added)) return *cause;
  const std::string names = format("{} became {}", listOf(removed), listOf(added));
  if (removed.size() == 1 && added.size() > 1) {
    const bool wasFused = mentions(removed.front(), {"fused", "fusion"});
    return {Kind::split, format("one {}kernel became {}: {}", wasFused ? "fused " : "", added.size(), names)};
  }
  if (added.size() == 1 && removed.size() > 1)
    return {Kind::fused, format("{} kernels became one: {}", removed.size(), names)};
  return {Kind::replaced, names};
}

std::optional<double> ratioOf(const Row& row, Resource resource) {
  if (!row.before.footprint.contains(resource) || !row.after.footprint.contains(resource)) return std::nullopt;
  return row.after.footprint.at(resource) / std::max(row.before.footprint.at(resource), 1e-9);
}

std::string changeOf(const Reason& reason) {
  return format("{} went from {} to {}", reason.what, reason.before, reason.after);
}

std::optional<std::string> changeOfResources(const Row& row) {
  Names changes;
  for (const Resource resource : {Resource::registers, Resource::sharedBytes, Resource::spillBytes}) {
    const Reason* reason = reasonIn(row, kResources[number(resource)].name);
    if (reason == nullptr) continue;
    const double ratio = ratioOf(row, resource).value_or(1);
    const char* verb = ratio > 1 ? "rose" : "fell";
    changes.push_back(ratio == 1 ? changeOf(*reason)
                                 : format("{} {} from {} to {}", reason->what, verb, reason->before, reason->after));
  }
  if (changes.empty()) return std::nullopt;
  const double fit = reasonIn(row, "block") == nullptr ? ratioOf(row, Resource::occupancy).value_or(1) : 1;
  if (fit == 1) return joined(changes, " and ");
  return format("{}, so {} as many blocks fit", joined(changes, " and "),
                fit == 0.5 ? "half" : format("{:.0f}%", 100 * fit));
}

}  // namespace

std::string nameInSentence(const std::string& symbol) {
  constexpr size_t kWidth = 48;
  const bool isTransfer = symbol.starts_with('(') && symbol.find(')') == symbol.size() - 1;
  return isTransfer ? "a " + printable(symbol.substr(1, symbol.size() - 2)) : shortName(symbol, kWidth);
}

const Reason* reasonIn(const Row& row, std::string_view what) {
  const auto found = std::ranges::find(row.reasons, what, &Reason::what);
  return found == row.reasons.end() ? nullptr : &*found;
}

bool onlyRanElsewhere(const Row& row) {
  constexpr std::array<std::string_view, 4> kPlaces = {"mask", "SMs used", "blocks on the busiest SM", "imbalance"};
  const auto isOfPlace = [&](const Reason& reason) { return std::ranges::count(kPlaces, reason.what) > 0; };
  const auto followsFromPlace = [&](const Reason& reason) {
    return isOfPlace(reason) || reason.what == "waves" || reason.what.starts_with("overlap");
  };
  return row.formerName.empty() && std::ranges::any_of(row.reasons, isOfPlace) &&
         std::ranges::all_of(row.reasons, followsFromPlace);
}

Cause causeOf(const Replacement& replacement, uint64_t places) {
  const auto& [removed, added, next] = replacement;
  if (added.empty()) return {Kind::removed, format("{} removed: {}", amountOf(removed, places), listOf(removed))};
  if (removed.empty()) {
    return {Kind::added, format("{} added {}: {}", amountOf(added, places),
                                next.empty() ? "at the end" : "before " + nameInSentence(next), listOf(added))};
  }
  Cause cause = replacedBy(removed, added);
  if (places > 1) cause.text += format(", in {} places", places);
  return cause;
}

Cause causeOf(const Row& row) {
  const std::string name = shortName(row.name);
  if (const Reason* bytes = reasonIn(row, "bytes")) return {Kind::bytes, format("{}: {}", name, changeOf(*bytes))};
  if (std::optional<Cause> cause = changeOfPrecision({row.formerName}, {row.name})) return *cause;
  if (!row.formerName.empty() && baseName(row.formerName) != baseName(row.name))
    return replacedBy({row.formerName}, {row.name});
  if (const std::optional<std::string> text = changeOfResources(row)) return {Kind::resources, name + ": " + *text};
  for (const char* what : {"grid", "block", "cluster"}) {
    if (const Reason* size = reasonIn(row, what))
      return {Kind::launchSize, format("{}: its {}", name, changeOf(*size))};
  }
  if (!row.formerName.empty() && shortName(row.formerName) != name) return replacedBy({row.formerName}, {row.name});
  if (!row.shift) return {Kind::code, format("{}: {}", name, joined(row.breaches, "; "))};
  const std::string pace =
      format("takes {:.0f}% {} time", 100 * std::abs(row.shift->change), row.shift->change > 0 ? "more" : "less");
  if (std::ranges::any_of(row.reasons, &Reason::isOtherCode))
    return {Kind::code, format("{} {}, and its module's code changed", name, pace)};
  if (row.reasons.empty()) return {Kind::time, format("{} {}, with launches of the same shape", name, pace)};
  return {Kind::time, format("{} {}: {}", name, pace, row.reasons.front().describe())};
}

std::string_view nameOf(Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"exit_status", "host_waits", "overlap", "split", "fused", "precision", "replaced", "added", "removed", "bytes",
       "resources", "launch_size", "code", "time", "placement", "arguments", "results"});
  static_assert(kNames.size() == number(Kind::results) + 1);
  return kNames.at(number(kind));
}

}  // namespace gpurr::inline analysis
