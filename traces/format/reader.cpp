#include "traces/format/reader.h"

#include "support/error.h"
#include "support/interruption.h"
#include "support/text.h"

namespace gpurr::inline traces {
namespace {

std::string lineFor(const Loss& loss) {
  return printable(loss.what) + (loss.count > 1 ? format(" ({} times)", loss.count) : "");
}

}  // namespace

std::optional<std::string> Gaps::missingWork() const {
  if (damage) return damage;
  for (const Loss& loss : losses) {
    if (loss.breaksReplay) return lineFor(loss);
  }
  return std::nullopt;
}

std::vector<std::string> Gaps::describe() const {
  std::vector<std::string> lines;
  if (damage) lines.push_back(*damage);
  for (const Loss& loss : losses) lines.push_back(lineFor(loss));
  return lines;
}

TraceReader::TraceReader(File file, CheckBlobs checkBlobs)
    : blobs_(std::make_shared<BlobStore>(std::move(file))), checkBlobs_(checkBlobs) {}

std::optional<Record> TraceReader::next() {
  const std::string& name = blobs_->chunks().name();
  while (unread_.empty() && !ended_) readChunk();

  std::optional<Record> record;
  if (!ended_) {
    try {
      record = takeMessage(unread_);
      if (record) validator_.admit(*record);
    } catch (const Error& error) {
      throw error.within(format("{} is corrupt at record {}", name, recordsRead_));
    }
    // Ids are positions among records, so after an unknown record they might refer to the wrong things.
    if (!record) stop(format("record {} needs a newer gpurr", recordsRead_));
  }
  if (!record) {
    if (recordsRead_ == 0) throw badInput("{} holds nothing readable: {}", name, gaps_.damage.value_or("no records"));
    return std::nullopt;
  }
  ++recordsRead_;
  if (const auto* loss = std::get_if<Loss>(&*record)) gaps_.losses.push_back(*loss);
  return record;
}

void TraceReader::readChunk() {
  interruptionPoint();
  const ChunkReader& chunks = blobs_->chunks();
  try {
    const Chunk chunk = chunks.chunkAt(offset_);
    offset_ = chunk.end();
    switch (chunk.header.kind) {
      case ChunkKind::records:
        recordBytes_ += chunk.header.plainBytes;
        if (leastFileBytesFor(recordBytes_) > offset_) {
          return stop(
              format("from byte {} its records unpack to over {} times their size", chunk.offset, kMaxExpansion));
        }
        chunk_.resize(chunk.header.plainBytes / sizeof(uint64_t));
        chunks.unpack(chunk, std::as_writable_bytes(std::span(chunk_)));
        unread_ = chunk_;
        return;
      case ChunkKind::blob:
        if (checkBlobs_ == CheckBlobs::whilePassing) chunks.verifiedFrame(chunk);
        blobs_->add(chunk);
        return;
      case ChunkKind::trailer:
        chunks.verifiedFrame(chunk);
        ended_ = true;
        if (offset_ != chunks.size()) stop(format("there is something else after its end, from byte {}", offset_));
        return;
    }
    stop(format("the chunk at byte {} needs a newer gpurr", chunk.offset));
  } catch (const Error& error) {
    stop(error.what());
  }
}

void TraceReader::stop(const std::string& why) {
  gaps_.damage = why;
  unread_ = {};
  ended_ = true;
}

}  // namespace gpurr::inline traces
