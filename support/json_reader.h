// Reads JSON, gzipped or not, without holding its long lists in memory.
#pragma once

#include <functional>
#include <map>

#include "support/error.h"
#include "support/file.h"
#include "support/json_erasure.h"
#include "support/json_value.h"

namespace gpurr {

// By the key of a list in the outermost object; the empty key is for a file that is itself a list.
using JsonItemHandlers = std::map<std::string, std::function<void(const JsonValue& item)>>;

class JsonSyntaxError : public Error {
 public:
  using Error::Error;
};

// Lists that have a handler come back empty. Nesting is limited to 64 levels. Each handled item, and all the rest
// together, is limited to a million values and 64 MiB.
JsonValue readJson(const File& file, const JsonItemHandlers& handlers = {}, std::span<const JsonErasure> erasures = {});

}  // namespace gpurr
