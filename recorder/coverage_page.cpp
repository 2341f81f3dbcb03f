// Prints docs/driver-calls.md from the table of driver calls. A test fails when the page is out of date.

#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "support/format.h"
#include "support/text.h"

int main() {
  using namespace gpurr;
  std::vector<std::string> recorded;
  std::vector<std::string> harmless;
  std::map<std::string, std::vector<std::string>> unsupported;
#define RECORDED(name, ...) recorded.emplace_back("`" #name "`");
#define REDIRECTING(name) recorded.emplace_back("`" #name "`");
#define UNSUPPORTED(name, twin, harm, what) unsupported[what].emplace_back("`" #name "`");
#define HARMLESS(name) harmless.emplace_back("`" #name "`");
#include "recorder/preload/hooks/calls.def"

  std::string page =
      "# Driver calls\n\n"
      "What the recorder does about each entry point of the CUDA driver, and about its `_ptsz` or `_ptds` twin.\n"
      "`build/recorder/coverage-page` prints this page from [calls.def](../recorder/preload/hooks/calls.def).\n"
      "A call of [any other entry point](graphs.md#entry-points-that-gpurr-does-not-know) makes the trace "
      "incomplete.\n\n"
      "## Unsupported\n\nThese work as ever, and make the trace incomplete.\n\n| Why | Calls |\n|---|---|\n";
  for (const auto& [why, calls] : unsupported) page += format("| {} | {} |\n", why, joined(calls));
  page += format("\n## Recorded\n\n{}\n", joined(recorded));
  page += format(
      "\n## Harmless\n\nThese change nothing that a replay needs, or nothing until one of the above is called.\n\n{}\n",
      joined(harmless));
  return std::fputs(page.c_str(), stdout) < 0 ? 1 : 0;
}
