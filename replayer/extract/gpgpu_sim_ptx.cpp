#include "replayer/extract/gpgpu_sim_ptx.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "fatbin/ptx.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Every instruction that it knows is older than these, and so any ptxas of CUDA 12 takes the file.
constexpr std::string_view kVersion = "7.8";
constexpr uint32_t kLastArchitecture = 90;

// Lists of words, with a space on both sides of each.
constexpr std::string_view kInstructions =
    " abs activemask add addc and atom bar barrier bfe bfi bfind bra brev call clz cnot cos cvt cvta div dp4a ex2 exit "
    "fma"
    " isspacep ld ldu lg2 mad mad24 madc max membar min mov mul mul24 neg not or popc prefetch prmt rcp red rem ret "
    "rsqrt"
    " sad selp set setp shf shfl shl shr sin slct sqrt st sub subc trap vote xor ";
constexpr std::string_view kModifiers =
    " b8 b16 b32 b64 s8 s16 s32 s64 u8 u16 u32 u64 f16 f32 f64 pred v2 v4 const global local param shared to volatile "
    "ca"
    " cg cs cv lu nc wb wt eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan rn rz rm rp rni rzi rmi rpi "
    "ftz"
    " sat approx full wide cc uni sync arrive red warp any all ballot up down bfly idx l r clamp wrap popc and or xor "
    "cas"
    " exch add inc dec min max f4e b4e rc8 ecl ecr rc16 ";
constexpr std::string_view kScopes = " cta gl sys ";  // only of membar
constexpr std::string_view kRoundingInstructions = " add atom cos div ex2 fma lg2 mad mul rcp red rsqrt sin sqrt sub ";
constexpr auto kUnknownRegisters =
    std::to_array<std::string_view>({"%smid", "%nsmid", "%globaltimer", "%cluster", "%ncluster", "%is_explicit_cluster",
                                     "%dynamic_smem_size", "%total_smem_size"});

bool isIn(std::string_view list, std::string_view word) { return list.find(format(" {} ", word)) != kNowhere; }

bool isInWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || std::string_view("_$%.:@!").find(letter) != kNowhere;
}

std::vector<std::string_view> wordsOf(std::string_view text) {
  std::vector<std::string_view> words;
  for (const char* at = std::ranges::find_if(text, isInWord); at != text.end();
       at = std::find_if(at, text.end(), isInWord)) {
    const char* start = std::exchange(at, std::find_if_not(at, text.end(), isInWord));
    words.emplace_back(start, at);
  }
  return words;
}

// Without comments, and without the directives that end with their lines.
std::string statementsOf(std::string_view ptx) {
  std::string kept;
  for (std::string_view line : split(ptx, '\n')) {
    line = line.substr(0, line.find("//"));
    const std::vector<std::string_view> words = wordsOf(line);
    if (!trimmed(line).empty() &&
        (words.empty() || !isIn(" .version .target .address_size .file .loc ", words.front())))
      kept.append(line).push_back('\n');
  }
  for (size_t at = 0; (at = kept.find("/*", at)) != kNowhere;)
    kept.erase(at, std::min(kept.find("*/", at + 2), kept.size()) + 2 - at);
  return kept;
}

// A kernel, a function or a variable.
struct Item {
  std::string_view text;
  std::string_view name;
  bool isCode = false;
};

Item itemOf(std::string_view text) {
  Item item{text};
  std::string_view head = text.substr(0, text.find_first_of("{=;"));
  item.isCode = head.find(".entry") != kNowhere || head.find(".func") != kNowhere;
  const auto isName = [](std::string_view word) {
    return word[0] != '.' && std::isdigit(static_cast<unsigned char>(word[0])) == 0;
  };
  // The parentheses before the name hold a function's results, or a variable's attributes.
  while (item.name.empty() && !head.empty()) {
    const std::vector<std::string_view> words = wordsOf(head.substr(0, head.find('(')));
    if (const auto name = std::ranges::find_if(words, isName); name != words.end()) item.name = *name;
    head.remove_prefix(std::min(head.find(')'), head.size() - 1) + 1);
  }
  return item;
}

std::vector<Item> itemsOf(std::string_view statements) {
  std::vector<Item> items;
  int depth = 0;
  bool hasInitialiser = false;
  for (size_t at = 0, start = 0; at < statements.size(); ++at) {
    const char letter = statements[at];
    depth += letter == '{' ? 1 : letter == '}' ? -1 : 0;
    hasInitialiser = hasInitialiser || (depth == 0 && letter == '=');
    if (depth > 0 || (letter != ';' && (letter != '}' || hasInitialiser))) continue;
    items.push_back(itemOf(statements.substr(start, at + 1 - start)));
    start = at + 1;
    hasInitialiser = false;
  }
  return items;
}

std::set<std::string_view> namesUsedBy(std::string_view kernel, const std::vector<Item>& items) {
  std::multimap<std::string_view, const Item*> byName;
  for (const Item& item : items) byName.emplace(item.name, &item);
  std::set<std::string_view> used = {kernel};
  for (std::vector<std::string_view> waiting = {kernel}; !waiting.empty();) {
    const auto [first, end] = byName.equal_range(waiting.back());
    waiting.pop_back();
    for (auto entry = first; entry != end; ++entry) {
      for (const std::string_view word : wordsOf(entry->second->text)) {
        if (byName.contains(word) && used.insert(word).second) waiting.push_back(word);
      }
    }
  }
  return used;
}

void inspectInstruction(std::string_view instruction, GpgpuSimPtx& result) {
  const std::vector<std::string_view> parts = split(instruction, '.');
  const auto isKnown = [&](std::string_view modifier) {
    return isIn(kModifiers, modifier) || (parts.front() == "membar" && isIn(kScopes, modifier));
  };
  if (!isIn(kInstructions, parts.front()) || !std::all_of(parts.begin() + 1, parts.end(), isKnown))
    result.unsupported.emplace(instruction);
  if (isIn(kRoundingInstructions, parts.front()) && isIn(" f16 f32 f64 ", parts.back())) result.roundsFloats = true;
  if (instruction.starts_with("cvta.shared") || instruction.starts_with("cvta.local"))
    result.usesGenericAddresses = true;
}

// Whether a statement other than a declaration or this one names it. Inline assembly declares its own registers.
bool isUsedElsewhere(std::string_view name, std::string_view statement,
                     const std::vector<std::string_view>& statements) {
  return std::ranges::any_of(statements, [&](std::string_view other) {
    if (other.data() == statement.data() || other.find(name) == kNowhere || other.find(".reg") != kNowhere)
      return false;
    return std::ranges::any_of(wordsOf(other), [&](std::string_view word) {
      return word.substr(std::min(word.find_first_not_of("@!"), word.size())) == name;
    });
  });
}

// A shuffle that also sets a predicate gives wrong values, and nvcc sets one whether or not anything reads it.
std::string withoutPredicate(std::string_view shuffle, const std::vector<std::string_view>& statements,
                             GpgpuSimPtx& result) {
  const size_t bar = shuffle.find('|');
  const size_t comma = shuffle.find(',', bar);
  if (comma == kNowhere) return std::string(shuffle);
  if (isUsedElsewhere(trimmed(shuffle.substr(bar + 1, comma - bar - 1)), shuffle, statements))
    result.unsupported.emplace("shfl with a predicate that is used");
  return format("{}{}", shuffle.substr(0, bar), shuffle.substr(comma));
}

void addCode(const Item& item, GpgpuSimPtx& result) {
  const size_t body = item.text.find('{');
  if (body == kNowhere && item.text.find(".extern") != kNowhere)
    result.unsupported.emplace(format("a call of {}", item.name));
  result.text += item.text.substr(0, body);
  if (body == kNowhere) return;
  const std::vector<std::string_view> statements = split(item.text.substr(body), ';');
  std::vector<std::string> rewritten;
  for (const std::string_view statement : statements) {
    const std::vector<std::string_view> words = wordsOf(statement);
    const auto first =
        std::ranges::find_if(words, [](std::string_view word) { return word[0] != '@' && !word.ends_with(':'); });
    const bool isInstruction = first != words.end() && !first->starts_with('.');
    if (isInstruction) inspectInstruction(*first, result);
    for (const std::string_view word : words) {
      if (std::ranges::any_of(kUnknownRegisters, [&](std::string_view name) { return word.starts_with(name); }))
        result.unsupported.emplace(word);
    }
    rewritten.push_back(isInstruction && first->starts_with("shfl") ? withoutPredicate(statement, statements, result)
                                                                    : std::string(statement));
  }
  result.text += joined(rewritten, ";");
}

}  // namespace

GpgpuSimPtx ptxForGpgpuSim(std::string_view ptx, const std::string& kernel) {
  const std::string target = parsePtx(ptx).target;
  const size_t digits = std::min(target.find_first_of("0123456789"), target.size());
  const auto architecture =
      parseUnsigned(target.substr(digits, target.find_first_not_of("0123456789", digits) - digits));
  GpgpuSimPtx result{.architecture = static_cast<uint32_t>(
                         std::min<uint64_t>(architecture.value_or(kLastArchitecture), kLastArchitecture))};
  // It overlooks a directive on the first line.
  result.text = format("// One kernel, for GPGPU-Sim.\n\n.version {}\n.target sm_{}\n.address_size 64\n", kVersion,
                       result.architecture);

  const std::string statements = statementsOf(ptx);
  const std::vector<Item> items = itemsOf(statements);
  const std::set<std::string_view> used = namesUsedBy(kernel, items);
  for (const Item& item : items) {
    if (!used.contains(item.name)) continue;
    if (item.isCode) {
      addCode(item, result);
    } else {
      result.variables.emplace(item.name);
      result.text += item.text;
    }
  }
  result.text += '\n';
  return result;
}

}  // namespace gpurr::inline replayer
