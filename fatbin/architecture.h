// What device code is compiled for: sm_90, sm_90a, sm_100f.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpurr::fatbin {

struct Architecture {
  // From the widest to the narrowest: no suffix, `f`, `a`.
  enum class Reach : uint8_t { portable, family, exact };

  uint32_t sm = 0;  // ten times the major version, plus the minor
  Reach reach = Reach::portable;

  uint32_t generation() const { return sm / 10; }
  std::string name(std::string_view prefix = "sm_") const;
  auto operator<=>(const Architecture&) const = default;
};

// Accepts "sm_90a", "compute_90", "90" and "9.0".
std::optional<Architecture> parseArchitecture(std::string_view text);

}  // namespace gpurr::fatbin
