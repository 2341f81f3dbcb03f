// A comparison in each of its formats. Every line is printable ASCII.
#pragma once

#include "analysis/compare/comparison.h"
#include "support/json_writer.h"

namespace gpurr::reports {

void writeText(Sink& out, const Comparison& result, size_t mostRows);
// `more` writes further fields.
using MoreFields = std::function<void(JsonWriter&)>;
void writeJson(Sink& out, const Comparison& result, const MoreFields& more = {});
void writeMarkdown(Sink& out, const Comparison& result, size_t mostRows);
void writeJunit(Sink& out, const Comparison& result);

}  // namespace gpurr::reports
