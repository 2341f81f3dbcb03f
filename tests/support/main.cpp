#define CATCH_CONFIG_RUNNER
#include <cstdio>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  if (gpurr::test::onRealGpu()) {
    const gpurr::test::Outcome device = gpurr::test::Sandbox().gpurr({"device"});
    if (device.status == 4) {
      std::printf("skipped: %s", device.err.c_str());
      return kSkipped;
    }
  }
  return Catch::Session().run(argc, argv);
}
