// The variables of a module, which the driver can find by name but cannot list.
#pragma once

#include "fatbin/compatibility.h"
#include "fatbin/declarations.h"

namespace gpurr::fatbin {

// Those defined in the image that the platform would pick from a fat binary, a cubin or PTX. They include what the
// compiler made, such as string literals. Throws if the module is corrupt, if nothing in it suits the platform, or if
// what does is opaque.
std::vector<Variable> variablesOf(ByteView module, const Platform& platform);

}  // namespace gpurr::fatbin
