// For every call of the runtime: a weak entry point that refuses it, and the other names under which programs ask for
// it. The calls take no floats, so each argument is a word or two, and any can be passed on.
#include <cstdint>
#include <utility>

#include "recorder/dry_run/runtime/runtime.h"

namespace {

using Word = uintptr_t;
#define GPURR_WORDS(type) type w0, type w1, type w2, type w3, type w4, type w5, type w6, type w7, type w8, type w9
using Entry = cudaError_t (*)(GPURR_WORDS(Word));

[[gnu::noinline]] cudaError_t forward(GPURR_WORDS(Word), Entry entry, bool isPerThread) {
  const bool outer = std::exchange(gpurr::dry_run::usesPerThreadStream, isPerThread);
  const cudaError_t result = entry(GPURR_WORDS());
  gpurr::dry_run::usesPerThreadStream = outer;
  return result;
}

}  // namespace

#define GPURR_WEAK(name) extern "C" [[gnu::weak, gnu::visibility("default")]] cudaError_t name
#define GPURR_OTHER_NAME(name, suffix, isPerThread) \
  GPURR_WEAK(name##suffix)(GPURR_WORDS(Word)) { return forward(GPURR_WORDS(), name, isPerThread); }
#define GPURR_CALL(name)                                                         \
  GPURR_WEAK(name)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) { \
    return gpurr::dry_run::conclude(cudaErrorNotSupported, #name);               \
  }                                                                              \
  GPURR_OTHER_NAME(name, _v2, false) GPURR_OTHER_NAME(name, _ptsz, true) GPURR_OTHER_NAME(name, _ptds, true)
#include "runtime_calls.inc"
