#include "traces/import/formats/nsight_devices.h"

#include <algorithm>

#include "support/text.h"
#include "traces/import/profile/trace.h"

namespace gpurr::inline traces {
namespace {

using Row = Database::Row;
using StreamFacts = ProcessEvents::StreamFacts;

// The table's ids are not CUDA's. The better the evidence that a row is this GPU, the higher the result.
int likenessOf(const Row& row, std::optional<int64_t> mappedId, int64_t gpu) {
  if (mappedId && row.integer("id") == mappedId) return 3;
  if (row.integer("cuDevice") == gpu) return 2;
  return row.integer("id") == gpu ? 1 : 0;
}

StreamFacts* streamIn(std::map<int64_t, ProcessEvents>& processes, const Row& row, std::string_view column) {
  const auto process = processes.find(row.at("processId"));
  if (process == processes.end()) return nullptr;
  const auto stream = process->second.streams.find(row.integer(column).value_or(kUnknownId));
  return stream != process->second.streams.end() ? &stream->second : nullptr;
}

}  // namespace

std::optional<Device> nsightDevice(const Database& database, int64_t pid, int64_t gpu) {
  std::optional<int64_t> mappedId;
  database.forEachRow("TARGET_INFO_CUDA_DEVICE", [&](const Row& row) {
    if (row.integer("pid") == pid && row.integer("cudaId") == gpu) mappedId = row.integer("gpuId");
  });
  struct Description {
    int likeness = 0;
    std::string name;
    int64_t sm = 0;
    int64_t smCount = 0;
    int64_t memoryBytes = 0;
  } best;
  database.forEachRow("TARGET_INFO_GPU", [&](const Row& row) {
    const int likeness = likenessOf(row, mappedId, gpu);
    if (likeness <= best.likeness || !row.integer("smCount") || !row.integer("computeMajor")) return;
    const auto part = [&](std::string_view column) { return std::clamp<int64_t>(row.at(column), 0, 99); };
    best = {likeness, std::string(row.text("name")), part("computeMajor") * 10 + part("computeMinor"),
            row.at("smCount"), std::max<int64_t>(0, row.integer("totalMemory").value_or(0))};
  });
  if (best.likeness == 0) return std::nullopt;
  return profiledDevice(std::move(best.name), best.sm, best.smCount, best.memoryBytes);
}

uint32_t nsightDriverVersion(const Database& database) {
  uint64_t version = 0;
  database.forEachRow("TARGET_INFO_SYSTEM_ENV", [&](const Row& row) {
    if (row.text("name") == "CudaDriverVersion") version = parseUnsigned(row.text("value")).value_or(0);
  });
  return static_cast<uint32_t>(version);
}

void describeNsightStreams(const Database& database, std::map<int64_t, ProcessEvents>& processes) {
  database.forEachRow("TARGET_INFO_CUDA_STREAM", [&](const Row& row) {
    StreamFacts* stream = streamIn(processes, row, "streamId");
    if (stream == nullptr) return;
    // A negative priority is stored as an unsigned number of 32 bits.
    stream->priority = std::clamp(static_cast<int32_t>(row.at("priority")), -100, 100);
    if (row.at("flag") == 1) stream->kind = Stream::Kind::blocking;
    if (row.at("flag") == 3) stream->kind = Stream::Kind::legacy;
  });
  database.forEachRow("TARGET_INFO_CUDA_NULL_STREAM", [&](const Row& row) {
    if (StreamFacts* stream = streamIn(processes, row, "streamId")) stream->kind = Stream::Kind::legacy;
  });
  std::map<std::pair<int64_t, int64_t>, uint32_t> sizeOfContext;
  database.forEachRow("TARGET_INFO_CUDA_CONTEXT_INFO", [&](const Row& row) {
    if (row.integer("isGreenContext").value_or(0) != 0) {
      sizeOfContext[{row.at("processId"), row.at("contextId")}] =
          static_cast<uint32_t>(std::clamp<int64_t>(row.integer("numMultiprocessors").value_or(0), 0, kMaxSms));
    } else if (StreamFacts* stream = streamIn(processes, row, "nullStreamId")) {
      stream->kind = Stream::Kind::legacy;
    }
  });
  for (auto& [pid, process] : processes) {
    for (auto& [id, stream] : process.streams) stream.smCount = sizeOfContext[{pid, stream.greenContext}];
  }
}

}  // namespace gpurr::inline traces
