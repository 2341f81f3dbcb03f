#include "fatbin/variables.h"

#include "fatbin/contents.h"

namespace gpurr::fatbin {

std::vector<Variable> variablesOf(ByteView module, const Platform& platform) {
  const Verdict verdict = judge(module, platform);
  if (!verdict.picked) {
    throw finding("a module cannot run on {}: {}", platform.gpu().name(), verdict.reason).advising(verdict.advice());
  }
  if (verdict.picked->isOpaque()) {
    throw badInput("the variables of a module cannot be listed: its code for {} is opaque", verdict.picked->target());
  }
  Unpacker unpacker;
  return declarationsOf(*verdict.picked, unpacker).variables;
}

}  // namespace gpurr::fatbin
