#include "fatbin/region.h"

namespace gpurr::fatbin {

std::string_view Region::stringAt(uint64_t at, std::string_view what) const {
  const std::string_view rest = from(at, what).text();
  const size_t end = rest.find('\0');
  if (end == std::string_view::npos) throw corrupt(format("{} does not end", what), at);
  return rest.substr(0, end);
}

Error Region::corrupt(std::string_view problem, uint64_t at) const {
  return badInput("offset {:#x}: {}", offset_ + at, problem);
}

Error Region::overrun(uint64_t at, uint64_t length, std::string_view what) const {
  if (at > size()) return corrupt(format("{} is said to be {} bytes from here, but only {} follow", what, at, size()));
  return corrupt(format("{} needs {} bytes, but only {} are left", what, length, size() - at), at);
}

}  // namespace gpurr::fatbin
