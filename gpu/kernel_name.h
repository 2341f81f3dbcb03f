// Kernel names for people. All results are printable, whatever the symbol holds.
#pragma once

#include <string>
#include <vector>

namespace gpurr::inline gpu {

// The full C++ signature, or the symbol itself if it is not mangled or expands beyond the limit.
std::string demangledName(const std::string& symbol);

// At most `width` characters. Drops the return type, parameters and namespaces, then template arguments from the
// innermost out, so that what tells two instances of a kernel template apart stays the longest.
std::string shortName(const std::string& symbol, size_t width = 60);

// The name without namespaces, template arguments or parameters.
std::string baseName(const std::string& symbol);

// The names by which a pattern may select a kernel.
std::vector<std::string> spellingsOf(const std::string& symbol);

}  // namespace gpurr::inline gpu
