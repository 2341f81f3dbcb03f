#include "traces/format/chunks.h"

#include <xxhash.h>
#include <zstd.h>

#include <cstddef>

#include "support/error.h"
#include "traces/format/is_trace.h"

namespace gpurr::inline traces {
namespace {

uint64_t checksumOf(const ChunkHeader& header, uint64_t offset) {
  return XXH3_64bits_withSeed(&header, offsetof(ChunkHeader, headerChecksum), offset);
}

// The header of a frame that zstd skips.
struct Padding {
  uint32_t magic = ZSTD_MAGIC_SKIPPABLE_START;
  uint32_t bytes = 0;
};

Error damaged(uint64_t offset) { return badInput("the chunk at byte {} is damaged", offset); }

}  // namespace

Compressor::Compressor() : context_(ZSTD_createCCtx(), &ZSTD_freeCCtx) {}

MutableBytes Compressor::pack(ChunkKind kind, ByteView plain, int zstdLevel, Hash piece, uint64_t leastBytes) {
  if (plain.size() > kMaxChunkBytes) throw bug("a chunk of {} bytes is too large for the format", plain.size());
  buffer_.resize(
      std::max(buffer_.size(), sizeof(ChunkHeader) + ZSTD_compressBound(plain.size()) + leastBytes + sizeof(Padding)));
  const MutableBytes frame = std::span(buffer_).subspan(sizeof(ChunkHeader));
  size_t stored = ZSTD_compressCCtx(context_.get(), frame.data(), frame.size(), plain.data(), plain.size(), zstdLevel);
  if (ZSTD_isError(stored) != 0) throw unavailable("cannot compress: {}", ZSTD_getErrorName(stored));
  if (stored < leastBytes) {
    const Padding padding{.bytes = static_cast<uint32_t>(leastBytes - stored)};
    std::memcpy(&frame[stored], &padding, sizeof padding);
    std::memset(&frame[stored + sizeof padding], 0, padding.bytes);
    stored += sizeof padding + padding.bytes;
  }

  const ChunkHeader header{.kind = kind,
                           .storedBytes = static_cast<uint32_t>(stored),
                           .plainBytes = static_cast<uint32_t>(plain.size()),
                           .piece = piece,
                           .storedChecksum = XXH3_64bits(frame.data(), stored)};
  std::memcpy(buffer_.data(), &header, sizeof header);
  return std::span(buffer_).first(sizeof header + stored);
}

ChunkWriter::ChunkWriter(File file) : file_(std::move(file)) {
  requireNoTerminal(file_);
  file_.write(bytesOf(FileHeader{}));
}

void ChunkWriter::append(MutableBytes packed) {
  const std::scoped_lock lock(mutex_);
  const uint64_t checksum = checksumOf(loadUnaligned<ChunkHeader>(packed.data()), offset_);
  std::memcpy(&packed[offsetof(ChunkHeader, headerChecksum)], &checksum, sizeof checksum);
  file_.write(packed);
  offset_ += packed.size();
}

ChunkReader::ChunkReader(File file) : file_(std::move(file)), size_(file_.size()) {
  FileHeader header{{}, 0, 0};
  const size_t got = file_.readAt(0, std::as_writable_bytes(std::span(&header, 1)));
  if (got == 0) throw badInput("{} is empty", name());
  if (header.magic != FileHeader{}.magic) throw badInput("{} is not a gpurr trace", name());
  if (got < sizeof header || header.invertedVersion != ~header.version || header.version == 0) {
    throw badInput("{} is cut or damaged within its header", name());
  }
  if (header.version > kFormatVersion) {
    throw badInput("{} has format version {}, and this gpurr reads up to {}", name(), header.version, kFormatVersion)
        .advising("a newer gpurr");
  }
}

Chunk ChunkReader::chunkAt(uint64_t offset) const {
  Chunk chunk{{}, offset};
  const ChunkHeader& header = chunk.header;
  const bool whole = file_.readAt(offset, std::as_writable_bytes(std::span(&chunk.header, 1))) == sizeof header;
  if (whole && header.headerChecksum != checksumOf(header, offset)) throw damaged(offset);
  if (!whole || chunk.end() > size_) throw badInput("the file is cut off at byte {}", size_);
  if (header.plainBytes > kMaxChunkBytes || header.storedBytes > ZSTD_compressBound(kMaxChunkBytes)) {
    throw damaged(offset);
  }
  return chunk;
}

Bytes ChunkReader::verifiedFrame(const Chunk& chunk) const {
  Bytes frame(chunk.header.storedBytes);
  const size_t got = file_.readAt(chunk.offset + sizeof chunk.header, frame);
  if (XXH3_64bits(frame.data(), got) != chunk.header.storedChecksum) throw damaged(chunk.offset);
  return frame;
}

void ChunkReader::unpack(const Chunk& chunk, MutableBytes plain) const {
  const Bytes frame = verifiedFrame(chunk);
  if (ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size()) != plain.size()) {
    throw damaged(chunk.offset);
  }
}

}  // namespace gpurr::inline traces
