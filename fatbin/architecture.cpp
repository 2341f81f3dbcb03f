#include "fatbin/architecture.h"

#include "support/format.h"
#include "support/text.h"
#include "support/typed_text.h"

namespace gpurr::fatbin {

std::string Architecture::name(std::string_view prefix) const {
  switch (reach) {
    case Reach::family: return format("{}{}f", prefix, sm);
    case Reach::exact: return format("{}{}a", prefix, sm);
    case Reach::portable: break;
  }
  return format("{}{}", prefix, sm);
}

std::optional<Architecture> parseArchitecture(std::string_view typed) {
  const std::string word = asKeyword(typed);
  std::string_view text = word;
  for (const std::string_view prefix : {"sm_", "compute_", "sm"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  Architecture architecture;
  if (text.ends_with('a')) architecture.reach = Architecture::Reach::exact;
  if (text.ends_with('f')) architecture.reach = Architecture::Reach::family;
  if (architecture.reach != Architecture::Reach::portable) text.remove_suffix(1);

  std::string digits(text);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const uint64_t sm = parseUnsigned(digits).value_or(0);
  if (sm < 10 || sm > 999) return std::nullopt;
  architecture.sm = static_cast<uint32_t>(sm);
  return architecture;
}

}  // namespace gpurr::fatbin
