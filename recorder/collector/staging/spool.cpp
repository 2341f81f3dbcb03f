#include "recorder/collector/staging/spool.h"

#include <zstd.h>

namespace gpurr::inline recorder {
namespace {

constexpr size_t kBlockBytes = 2 * kMiB;
constexpr int kFastLevel = -1;
constexpr size_t kMostSlotsHeld = 16384;

struct Header {
  uint32_t size = 0;
  Scope scope{};
};
static_assert(sizeof(Header) == wire::kAlignment);

}  // namespace

uint64_t SpoolBlock::packedBytes() const {
  uint64_t bytes = 0;
  for (const SharedPiece& part : packed) bytes += part->size();
  return bytes;
}

void SpoolBlock::forEachMessage(const Handler& handle) const {
  Bytes frame;
  Bytes plain;
  for (const SharedPiece& part : packed) std::ranges::copy(part->read(plain), std::back_inserter(frame));
  plain.resize(plainBytes);
  if (ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size()) != plain.size())
    throw unavailable("the staging file is damaged");
  std::span<const SharedPiece> unnamed = named;
  for (size_t at = 0; at < plain.size();) {
    const auto [size, scope] = loadUnaligned<Header>(&plain[at]);
    const message::Any any = wire::decode(std::span(plain).subspan(at + sizeof(Header), size));
    const auto* staged = std::get_if<message::StagedPieces>(&any);
    const size_t count = staged != nullptr ? staged->pieces.size() : 0;
    handle(scope, any, unnamed.first(count));
    unnamed = unnamed.subspan(count);
    at += sizeof(Header) + size;
  }
}

Spool::Spool(Staging& staging, const PieceStore& pieces, Channel& channel, Sink sink)
    : staging_(staging),
      pieces_(pieces),
      channel_(channel),
      sink_(std::move(sink)),
      compressor_(ZSTD_createCCtx(), &ZSTD_freeCCtx) {}

void Spool::add(Scope scope, const message::Any& any) {
  watch(any);
  append(scope, any);
  if (const auto* staged = std::get_if<message::StagedPieces>(&any)) {
    for (const message::Serial piece : staged->pieces) named_.push_back(pieces_.at(piece));
  }
  if (plain_.size() >= kBlockBytes) flush();
}

void Spool::skip(const message::Any& any) {
  plain_.clear();
  named_.clear();
  watch(any);
  if (slots_.size() > kMostSlotsHeld) takeTimestamps();
}

void Spool::watch(const message::Any& any) {
  const auto expect = [&](message::TimestampSlot slot) {
    if (slot != message::TimestampSlot::none) slots_.push_back(slot);
  };
  std::visit(
      [&](const auto& message) {
        if constexpr (requires { message.qmds; }) {
          for (const message::Qmd& qmd : message.qmds) expect(qmd.slot);
        }
      },
      any);
  if (const auto* ended = std::get_if<message::GraphEnded>(&any)) expect(ended->slot);
  if (const auto* copied = std::get_if<message::Copied>(&any);
      copied != nullptr && copied->hostBytes != message::Serial::none)
    awaited_.insert(copied->hostBytes);
  if (const auto* taken = std::get_if<message::HostBytesTaken>(&any)) awaited_.erase(taken->transfer);
}

std::vector<message::TimestampsTaken::One> Spool::takeTimestamps() {
  std::vector<message::TimestampsTaken::One> taken;
  std::erase_if(slots_, [&](message::TimestampSlot slot) {
    const std::optional<Nanoseconds> time = channel_.takeTimestamp(slot);
    if (time) taken.push_back({slot, *time});
    return time.has_value();
  });
  return taken;
}

void Spool::append(Scope scope, const message::Any& any) {
  std::visit(
      [&](auto message) {
        const Header header{static_cast<uint32_t>(wire::sizeOf(message)), scope};
        const size_t start = plain_.size();
        plain_.resize(start + sizeof header + header.size);
        std::memcpy(&plain_[start], &header, sizeof header);
        wire::encode(message, &plain_[start + sizeof header]);
      },
      any);
}

void Spool::flush() {
  if (const auto taken = takeTimestamps(); !taken.empty()) append(Scope::window, message::TimestampsTaken{taken});
  if (plain_.empty()) return;
  packed_.resize(std::max(packed_.size(), ZSTD_compressBound(plain_.size())));
  const size_t size =
      ZSTD_compressCCtx(compressor_.get(), packed_.data(), packed_.size(), plain_.data(), plain_.size(), kFastLevel);
  SpoolBlock block{.plainBytes = plain_.size(), .named = std::exchange(named_, {})};
  plain_.clear();
  if (ZSTD_isError(size) != 0) throw unavailable("cannot compress: {}", ZSTD_getErrorName(size));
  forEachPiece(std::span(packed_).first(size), [&](ByteView part) { block.packed.push_back(staging_.keep(part)); });
  sink_(std::move(block));
}

}  // namespace gpurr::inline recorder
