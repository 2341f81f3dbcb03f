#include "support/json_writer.h"

#include <cmath>

#include "tests/support/catch.h"

namespace gpurr::test {

TEST_CASE("JSON is written in printable ASCII, whatever the text") {
  StringSink out;
  writeJsonObject(out, [](JsonWriter& json) {
    json.field("text", std::string("\"\\\n\x7f\0 \xc3\xa9 \xf0\x9f\x99\x82 \xff \xe2\x82", 18));
    json.field("\x1b", std::vector<std::optional<double>>{0.5, std::nullopt, NAN});
    json.field("most", UINT64_MAX);
    json.field("time", -2us + 0ns);
  });
  CHECK(out.text() == R"({"text":"\"\\\n\u007f\u0000 \u00E9 \uD83D\uDE42 \uFFFD \uFFFD\uFFFD",)"
                      R"("\u001B":[0.5,null,null],"most":18446744073709551615,"time":-2000})"
                      "\n");
}

}  // namespace gpurr::test
