#include "support/recorded_environment.h"

#include "tests/support/catch.h"

namespace gpurr::test {

TEST_CASE("a worker's environment loses the recorder and nothing else") {
  using Environment = std::vector<std::string>;
  const Environment plain = {"LD_LIBRARY_PATH=/tmp/gpurr-ab2:/lib:", "LD_PRELOAD=own.so", "EMPTY=", "A=b=c::d"};
  CHECK(withoutRecorder(plain) == plain);
  CHECK(withoutRecorder(
            {"GPURR_COLLECTOR=/tmp/gpurr-ab/collector",
             "LD_LIBRARY_PATH=/tmp/gpurr-ab:/tmp/gpurr-ab2:/lib:", "LD_PRELOAD=/tmp/gpurr-ab/libcuda.so.1:own.so",
             "NVTX_INJECTION64_PATH=/tmp/gpurr-ab/libcuda.so.1", "EMPTY=", "A=b=c::d"}) == plain);
}

}  // namespace gpurr::test
