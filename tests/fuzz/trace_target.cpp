// The input is a chunk's records. They get valid checksums, which no mutation would find.
#include "tests/fuzz/use_trace.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpurr;
  const File file = File::inMemory("fuzzed");
  ChunkWriter writer(file.duplicate());
  static Compressor compressor;
  writer.append(compressor.pack(ChunkKind::records, std::as_bytes(std::span(data, size)), 1));
  writer.append(compressor.pack(ChunkKind::trailer, {}, 1));
  test::allowingRefusal([&] { test::useTrace(loadTrace(file.duplicate())); });
  return 0;
}
