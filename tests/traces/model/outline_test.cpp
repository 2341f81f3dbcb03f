#include "traces/model/outline.h"

#include "tests/support/catch.h"
#include "tests/support/h100.h"

namespace gpurr::test {

TEST_CASE("an outline has the shape and mask of every QMD, and holds each once") {
  const std::string path = sourcePath("traces/samples/resnet50.gpurr");
  const Trace whole = loadTrace(File::openToRead(path));
  const Trace outline = loadOutline(File::openToRead(path));
  size_t qmds = 0;
  whole.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<QmdFields> expected = operation.decodedQmd();
    const std::optional<QmdFields> kept = outline.recordedQmd(id);
    REQUIRE(kept.has_value() == expected.has_value());
    CHECK(outline[id].qmds.empty());
    if (!expected) return;
    ++qmds;
    CHECK(kept.value().shape == expected->shape);
    CHECK(kept.value().mask == expected->mask);
  });
  CHECK(outline.sharedQmds.distinct.size() < qmds / 2);
}

}  // namespace gpurr::test
