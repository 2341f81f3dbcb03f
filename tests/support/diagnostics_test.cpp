#include "support/diagnostics.h"

#include "support/options.h"
#include "tests/support/catch.h"
#include "traces/format/run_records.h"

namespace gpurr::test {
namespace {

std::string bracketed(Option option, std::string_view value) { return format("<{}|{}>", nameOf(option), value); }

}  // namespace

TEST_CASE("the caller spells the options in an error, however deeply it was wrapped") {
  const Error error =
      badInput(phrase("{} is too short", Option::watchdog)).advising({Option::backend, "sim"}).within("a {} file");
  CHECK(error.message().text(bracketed) == "a {} file: <watchdog|> is too short");
  CHECK(error.remedy().text(bracketed) == "<backend|sim>");
  CHECK(error.advice() == "`backend=sim`");
  CHECK_THROWS_WITH(phrase("{} and {}", 1), has("too few arguments"));
}

TEST_CASE("a note's arguments are never read as part of its sentence") {
  CHECK(diagnostics::noTimeToBorrow("{a|b}", "{}").text() == "{a|b} has no time for {} in this shape");
  CHECK(diagnostics::kernelsReplaced(1, 1).text() == "1 of 1 kernel replaced");
  CHECK(diagnostics::kernelsReplaced(1, 2).about("x").text() == "x: 1 of 2 kernels replaced");
}

TEST_CASE("a stored note keeps its code, its arguments and the options that it names") {
  Run run;
  run.info.notes = {diagnostics::profileHasSeveralGpus("two", 1, Option::gpu).about("a.gpurr")};
  run.info.statedTraits = RunTraits{.repeatsExactly = true, .ranCode = true};
  const RunInfo stored = unpackRun(packRun(run)).info;
  CHECK(stored == run.info);
  CHECK(stored.notes.at(0).code() == DiagnosticCode::profileHasSeveralGpus);
  CHECK_THAT(stored.notes.at(0).text(bracketed), has("<gpu|> picks another"));
}

TEST_CASE("a note with an unknown code is shown as the text that was stored with it") {
  Words words = packRun({{.notes = {diagnostics::launchLeftOut("launch 3")}}});
  const MutableBytes bytes = std::as_writable_bytes(std::span(words));
  bytes[textOf(bytes).find("launchLeftOut")] = std::byte{'X'};
  CHECK(unpackRun(words).info.notes == Notes{diagnostics::storedText("launch 3 was left out")});
  CHECK(!Diagnostic::named("launchLeftOut", {}));
}

}  // namespace gpurr::test
