#include <random>

#include "support/diagnostics.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "traces/format/writer.h"
#include "traces/model/trace.h"

namespace gpurr::test {
namespace {

using Records = std::vector<Record>;

Bytes noise(size_t size) {
  std::mt19937 random(7);
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

// Every kind of record and operation, with no field at its default.
Records oneOfEach() {
  const Content content = digestOf(noise(100));
  const Region device{Space::device, DeviceAddress{0x7000}, 64, 512};
  const Region pinned{Space::pinned, DeviceAddress{0x9000}, 32, 256};
  Records records = {
      Origin{Origin::Kind::dryRun, "1.2", {"app", std::string("a\0\xff", 3)}, {"CUDA_X=1"}, "profiler", true, 1234},
      h100(),
      Module{content, "libapp.so", 5, 6},
      Function{ModuleId{0}, "_Z1kPf", {{0, 8}, {16, 4}}, {{FunctionAttribute::carveoutPercent, -1}}, 2},
      Stream{Stream::Kind::legacy},
      Stream{Stream::Kind::nonBlocking, -3},
      Allocation{Allocation::Kind::global, {DeviceAddress{0x7000}, 100}, true, content, ModuleId{0}, "table"},
      Limit{2, 1 << 30},
      Texture{3, noise(1), noise(2), noise(3), noise(4), content},
  };
  const std::vector<Operation::Action> actions = {
      Launch{FunctionId{0}, {8, 4, 2}, {32, 2, 3}, {2, 2, 1}, 4096, true, noise(20), {{6, noise(4)}}},
      Copy{pinned, device, {16, 3, 2}},
      Fill{device, {16, 3}, 0xbeef, 2},
      RecordEvent{EventId{5}},
      WaitForEvent{EventId{5}},
      HostWait{HostWait::For::stream},
      HostWait{HostWait::For::event, EventId{5}},
      HostWait{HostWait::For::device},
      Allocate{AllocationId{0}},
      Check{AllocationId{0}, content},
      Free{AllocationId{0}},
      GraphLaunch{4},
  };
  for (const Operation::Action& action : actions)
    records.emplace_back(Operation{action, StreamId{1}, 3, 77ns, {noise(384)}, true, true});
  records.insert(
      records.end(),
      {HostBytes{OperationId{1}, content},
       RunInfo{RunOrigin::hardware,
               h100(),
               13000,
               "2",
               {SmId{12}},
               Verification{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}},
               {diagnostics::storedText("a note"), diagnostics::launchesWithoutTime(2).about("a.gpurr")}},
       Times{RunId{0}, 0, OperationId{0}, {std::nullopt, Interval{50ns, 90ns}, std::nullopt, Interval{10ns, 20ns}}},
       Completions{Completions::Clock::host, {{OperationId{2}, 900ns}, {OperationId{0}, 400ns}}},
       Saving{Saving::When::end, 40ms, kGiB}, Range{"step", "app", 3, OperationId{1}, OperationId{4}, {-5ns, 9ns}},
       ReplayedQmd{RunId{0}, OperationId{0}, noise(384)}, ClockSample{5ns, 1'790'000'000s},
       PlacementSlice{RunId{0}, OperationId{0}, 0, {{SmId{131}, SmId{0}}, {30ns, 10ns}}}});
  return records;
}

// One chunk for each record, so that cuts and damage fall between many.
Bytes fileOf(const Records& records) {
  const File file = File::inMemory("trace");
  TraceWriter writer(file.duplicate());
  Content content;
  writer.store(content, noise(100), TraceWriter::Material::code);
  for (const Record& record : records) {
    writer.add(record);
    writer.flush();
  }
  writer.finish();
  return file.readAll();
}

File asFile(ByteView bytes) {
  File file = File::inMemory("t.gpurr");
  file.write(bytes);
  return file;
}

struct Read {
  Records records;
  Gaps gaps;
};

Read readAll(ByteView bytes) {
  TraceReader reader(asFile(bytes), TraceReader::CheckBlobs::whilePassing);
  Records records;
  while (auto record = reader.next()) records.push_back(std::move(*record));
  return {records, reader.gaps()};
}

// Either a true prefix that says it is one, or an error that names the file.
void checkReadsAsPrefix(ByteView bytes, const Records& whole) {
  try {
    const Read read = readAll(bytes);
    REQUIRE(read.gaps.damage);
    REQUIRE(read.records.size() <= whole.size());
    REQUIRE(std::equal(read.records.begin(), read.records.end(), whole.begin()));
  } catch (const Error& error) {
    REQUIRE(error.kind() == ErrorKind::badInput);
    REQUIRE_THAT(error.what(), has("t.gpurr"));
  }
}

}  // namespace

TEST_CASE("every record is read as it was written") {
  const Records records = oneOfEach();
  const Read read = readAll(fileOf(records));
  REQUIRE(read.records.size() == records.size());
  for (size_t index = 0; index < records.size(); ++index) {
    CAPTURE(index);
    CHECK((read.records[index] == records[index]));
  }
  CHECK(read.gaps.none());
}

TEST_CASE("a trace that is cut anywhere gives the records before the cut, and says so") {
  const Records records = oneOfEach();
  const Bytes file = fileOf(records);
  for (size_t size = 0; size < file.size(); size += 3) checkReadsAsPrefix(std::span(file).first(size), records);
  CHECK(readAll(std::span(file).first(file.size() - 1)).records.size() == records.size());
}

TEST_CASE("no flipped bit goes unnoticed") {
  const Records records = oneOfEach();
  const Bytes file = fileOf(records);
  std::mt19937 random(3);
  for (size_t at = 0; at < file.size(); at += 1 + random() % 4) {
    Bytes damaged = file;
    damaged[at] ^= std::byte{1} << random() % 8;
    CAPTURE(at);
    checkReadsAsPrefix(damaged, records);
  }
}

TEST_CASE("intact chunks with mangled messages are refused or read, and never crash") {
  Words words;
  for (const Record& record : oneOfEach()) appendMessage(words, record);
  std::mt19937 random(5);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    Words mangled = words;
    std::as_writable_bytes(std::span(mangled))[random() % (8 * words.size())] = static_cast<std::byte>(random());
    const File file = File::inMemory("t.gpurr");
    ChunkWriter(file.duplicate()).append(Compressor().pack(ChunkKind::records, std::as_bytes(std::span(mangled)), 1));
    try {
      loadTrace(file.duplicate());
    } catch (const Error& error) {
      REQUIRE(error.kind() == ErrorKind::badInput);
      ++refused;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("a file that is no trace of this version is refused by name") {
  CHECK_THROWS_WITH(readAll({}), has("t.gpurr is empty"));
  CHECK_THROWS_WITH(readAll(bytesOfText("{\"traceEvents\": []}")), has("not a gpurr trace"));
  CHECK_THROWS_WITH(readAll(bytesOf(FileHeader{.version = 2, .invertedVersion = ~2U})), has("format version 2"));
  CHECK_THROWS_WITH(readAll(bytesOf(FileHeader{})), has("nothing readable"));
}

TEST_CASE("a record that refers to nothing, or is impossible, is refused") {
  const auto refusal = [](const Record& last) {
    Records records = oneOfEach();
    records.push_back(last);
    return std::string(errorFrom([&] { readAll(fileOf(records)); }).what());
  };
  CHECK_THAT(refusal(Operation{Launch{FunctionId{1}}}), has("function 1 is used but was never defined"));
  CHECK_THAT(refusal(Operation{Launch{}, StreamId{2}}), has("stream 2"));
  CHECK_THAT(refusal(Operation{Launch{.grid = {3}, .cluster = {2}}}), has("impossible grid"));
  CHECK_THAT(refusal(Operation{Free{AllocationId{1}}}), has("allocation 1"));
  CHECK_THAT(refusal(Operation{Fill{{}, {UINT64_MAX, 2}}}), has("beyond any address"));
  CHECK_THAT(refusal(Times{RunId{0}, 0, OperationId{UINT64_MAX}, {std::nullopt}}), has("never defined"));
  CHECK_THAT(refusal(PlacementSlice{RunId{0}, OperationId{0}, 0, {{SmId{132}}, {0ns}}}), has("SM that its GPU lacks"));
  CHECK_THAT(refusal(Origin{}), has("one origin"));
  CHECK_THAT(refusal(Times{RunId{0}, 1, OperationId{5}, {Interval{}}}), has("have a gap"));
  CHECK_THAT(refusal(Times{RunId{0}, 1, {}, {3, Interval{0ns, kMaxTime / 2}}}), has("nine years"));
  CHECK_THAT(refusal(Function{.name = std::string(kMaxKernelNameBytes + 1, 'k')}), has("kernel's name"));

  Records records = oneOfEach();
  records.emplace_back(PlacementSlice{RunId{0}, OperationId{1}, 0, {{SmId{0}}, {0ns}}});
  CHECK_THROWS_WITH(loadTrace(asFile(fileOf(records))), has("does not match its blocks"));
  CHECK_THROWS_WITH(loadTrace(asFile(fileOf({Origin{}}))), has("names no GPU"));
}

TEST_CASE("records cannot unpack out of all proportion, and those that gpurr writes never do") {
  const Loss large{std::string(kMaxChunkBytes / 4, ' ')};
  Records records(7, large);
  records.front() = Origin{};
  CHECK(readAll(fileOf(records)).records.size() == records.size());

  const File unpadded = File::inMemory("t.gpurr");
  ChunkWriter writer(unpadded.duplicate());
  for (const Record& record : records) {
    Words words;
    appendMessage(words, record);
    writer.append(Compressor().pack(ChunkKind::records, std::as_bytes(std::span(words)), 1));
  }
  CHECK_THAT(readAll(unpadded.readAll()).gaps.damage.value(), has("256 times their size"));
}

TEST_CASE("a trace that could not be read is not written") {
  Trace trace = loadTrace(asFile(fileOf(oneOfEach())));
  trace.runs.resize(kMaxRuns + 1);
  CHECK_THROWS_WITH(saveTrace(trace, Data::drop, File::inMemory("saved")), has("more runs than the limit"));
}

TEST_CASE("a terabyte of zeros is saved without being read") {
  Trace trace = loadTrace(asFile(fileOf(oneOfEach())));
  trace.modules.front().image = {kMiB * kPieceBytes, std::vector<Hash>(kMiB)};
  const File file = File::inMemory("saved");
  saveTrace(trace, Data::keep, file.duplicate());
  CHECK((loadTrace(file.duplicate()).modules == trace.modules));
}

TEST_CASE("what only a later gpurr knows makes a trace incomplete, not wrong") {
  Records records = oneOfEach();
  records.emplace_back(Stream{static_cast<Stream::Kind>(9)});
  CHECK_THAT(readAll(fileOf(records)).gaps.missingWork().value(), has("needs a newer gpurr"));
}

TEST_CASE("equal pieces are stored once and zeros not at all") {
  Bytes memory = noise(kPieceBytes);
  memory.resize(3 * kPieceBytes);
  std::copy_n(memory.begin(), kPieceBytes, memory.begin() + 2 * kPieceBytes);
  memory.push_back(std::byte{9});

  const File file = File::inMemory("t.gpurr");
  TraceWriter writer(file.duplicate());
  Module module;
  writer.add(Origin{});
  writer.add(h100());
  writer.store(module.image, memory, TraceWriter::Material::memory);
  writer.add(module);
  writer.finish();
  CHECK(file.size() < kPieceBytes + 4096);

  const Trace trace = loadTrace(file.duplicate());
  CHECK(trace.modules.at(0).image == digestOf(memory));
  CHECK((trace.blobs->read(trace.modules.at(0).image) == memory));
  CHECK_THROWS_WITH(trace.blobs->read(digestOf(noise(5))), has("is missing"));
}

TEST_CASE("a trace saved without data keeps its work and runs, and no hash of memory") {
  const Trace original = loadTrace(asFile(fileOf(oneOfEach())));
  const File file = File::inMemory("saved");
  saveTrace(original, Data::drop, file.duplicate());
  const Trace saved = loadTrace(file.duplicate());

  CHECK(!saved.origin.hasData);
  CHECK(saved.runs == original.runs);
  CHECK(saved.functions == original.functions);
  CHECK(saved.operations.at(0) == original.operations.at(0));
  CHECK(saved.operations.size() == original.operations.size());
  CHECK(saved.hostBytes.empty());
  CHECK(!saved.allocations.at(0).initial);
  CHECK(std::ranges::none_of(saved.operations, [](const Operation& one) { return one.as<Check>() != nullptr; }));
  CHECK_THROWS(saved.blobs->read(saved.modules.at(0).image));
}

}  // namespace gpurr::test
