// Writes the records of each trace that it is given into the current folder, as trace_target.cpp takes them.
#include <filesystem>

#include "traces/format/reader.h"

int main(int argc, char** argv) {
  using namespace gpurr;
  for (const char* path : std::span(argv, argc).subspan(1)) {
    TraceReader reader(File::openToRead(path));
    Words words;
    while (const std::optional<Record> record = reader.next()) appendMessage(words, *record);
    File::createPrivate(std::filesystem::path(path).stem()).write(std::as_bytes(std::span(words)));
  }
}
