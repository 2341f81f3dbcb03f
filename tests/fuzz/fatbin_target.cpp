// The input is any file that may hold device code.
#include "tests/fatbin/read_everything.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    gpurr::test::readEverything(std::as_bytes(std::span(data, size)));
  } catch (const gpurr::Error& error) {
    if (error.kind() != gpurr::ErrorKind::badInput) throw;
  }
  return 0;
}
