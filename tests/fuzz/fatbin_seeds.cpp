// Writes the fuzzer's first inputs into the current folder.

#include <fstream>

#include "tests/fatbin/forge.h"

int main() {
  for (const auto& [name, bytes] : gpurr::test::forge::assortment()) {
    if (!(std::ofstream(name) << bytes << std::flush)) return 1;
  }
  return 0;
}
