#include "traces/format/output_file.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {

TEST_CASE("an existing file is replaced only by a finished one, which only its owner can read") {
  namespace fs = std::filesystem;
  const Sandbox box;
  box.write("out", "old");
  OutputFile(box.path("out")).open().write(bytesOfText("abandoned"));
  CHECK(box.read("out") == "old");
  CHECK(std::distance(fs::directory_iterator(box.path("")), {}) == 1);

  OutputFile output(box.path("out"));
  output.open().write(bytesOfText("new"));
  CHECK(box.read("out") == "old");
  output.commit();
  CHECK(box.read("out") == "new");
  CHECK(fs::status(box.path("out")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("an output that could not be written is refused before any work") {
  const Sandbox box;
  box.write("in", "");
  CHECK_THROWS_WITH(OutputFile::requireWritable(box.path("./in"), box.path("in")),
                    has("both the input and the output"));
  CHECK_THROWS_WITH(OutputFile::requireWritable(box.path("no/such")), has("No such file"));
  CHECK_THROWS_WITH(OutputFile::requireWritable(box.path(".")), has("not a regular file"));
  std::filesystem::create_symlink("loop", box.path("loop"));
  CHECK_THROWS_WITH(OutputFile::requireWritable(box.path("loop")), has("Too many levels"));
}

TEST_CASE("Ctrl-C while writing leaves the old file, and no other") {
  const Sandbox box;
  box.write("old", "as it was");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGINT, SIG_DFL);
    const OutputFile output(box.path("old"));
    output.open().write(bytesOfText("half"));
    std::raise(SIGINT);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WTERMSIG(status) == SIGINT);
  CHECK(box.read("old") == "as it was");
  CHECK(std::distance(std::filesystem::directory_iterator(box.path("")), {}) == 1);
}

}  // namespace gpurr::test
