// The ranges that say where in a script work comes from. They are stored as NVTX ranges are, in a domain of their own,
// and are named "MODULE, FILE:LINE, OPERATOR". The module and the operator are left out where there is none.
#pragma once

#include <string_view>

namespace gpurr {

constexpr std::string_view kSourceDomain = "gpurr source";

}  // namespace gpurr
