// The reports of a result that has just these two formats.
#pragma once

#include "python/native/call.h"
#include "reports/diverge.h"
#include "reports/extract.h"
#include "reports/group.h"
#include "reports/substitute.h"

namespace gpurr::python {

Reports jsonAndTextOf(const auto& result) {
  return {{"json", written([&](Sink& out) { reports::writeJson(out, result); })},
          {"text", written([&](Sink& out) { reports::writeText(out, result); })}};
}

}  // namespace gpurr::python
