// The container: a file header, then chunks, of which the last is a trailer. All numbers are little-endian.
// Chunks are only ever appended and each has its own checksums, so any prefix of a file can be read.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <optional>

#include "support/file.h"
#include "traces/format/limits.h"
#include "traces/model/content.h"

struct ZSTD_CCtx_s;

namespace gpurr::inline traces {

static_assert(std::endian::native == std::endian::little);

constexpr uint32_t kFormatVersion = 1;

struct FileHeader {
  // Chosen so that no text file starts with it, and so that a transfer in text mode damages it.
  std::array<char, 8> magic = {'\x89', 'G', 'P', 'U', 'R', 'R', '\r', '\n'};
  uint32_t version = kFormatVersion;
  uint32_t invertedVersion = ~kFormatVersion;  // tells a damaged version from a newer one
};

enum class ChunkKind : uint32_t {
  records = 1,  // Cap'n Proto messages in the standard framing, back to back, each a Record
  blob = 2,     // one piece of a Content; it precedes every record that needs it
  trailer = 3,  // empty: the writer finished, and nothing follows
};

// Followed by one zstd frame, and perhaps by a skippable one as padding.
struct ChunkHeader {
  ChunkKind kind{};
  uint32_t storedBytes = 0;
  uint32_t plainBytes = 0;
  uint32_t reserved = 0;
  Hash piece;                   // of a blob's plain bytes
  uint64_t storedChecksum = 0;  // XXH3-64 of what follows
  uint64_t headerChecksum = 0;  // XXH3-64 of the fields above, seeded with the chunk's offset in the file
};
static_assert(sizeof(FileHeader) == 16 && sizeof(ChunkHeader) == 48);

struct Chunk {
  ChunkHeader header;
  uint64_t offset = 0;

  uint64_t end() const { return offset + sizeof header + header.storedBytes; }
};

class Compressor {
 public:
  Compressor();

  // A whole chunk but for its header's checksum. It is valid until the next call.
  MutableBytes pack(ChunkKind kind, ByteView plain, int zstdLevel, Hash piece = {}, uint64_t leastBytes = 0);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  Bytes buffer_;
};

// For any number of threads.
class ChunkWriter {
 public:
  explicit ChunkWriter(File file);

  void append(MutableBytes packed);
  uint64_t bytesWritten() const { return offset_; }

 private:
  File file_;
  std::mutex mutex_;
  std::atomic<uint64_t> offset_ = sizeof(FileHeader);
};

class ChunkReader {
 public:
  // Throws unless the file is a trace of a version that this build reads.
  explicit ChunkReader(File file);

  // These throw if the file is cut or damaged there.
  Chunk chunkAt(uint64_t offset) const;
  Bytes verifiedFrame(const Chunk& chunk) const;
  void unpack(const Chunk& chunk, MutableBytes plain) const;

  const File& file() const { return file_; }
  const std::string& name() const { return file_.name(); }
  uint64_t size() const { return size_; }

 private:
  File file_;
  uint64_t size_;
};

}  // namespace gpurr::inline traces
