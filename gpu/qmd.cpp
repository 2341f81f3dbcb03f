#include "gpu/qmd.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/qmd_layouts.h"

namespace gpurr::inline gpu {
namespace {

using Bits = QmdLayout::Bits;

// Values of the type field.
constexpr uint64_t kPlain = 2;
constexpr uint64_t kCluster = 3;
constexpr uint64_t kCooperative = 4;
constexpr uint64_t kCooperativeCluster = 5;

uint64_t widthMask(Bits bits) { return ~uint64_t{0} >> (63 - (bits.high - bits.low)); }
// Every field lies within eight bytes, none of them beyond the QMD.
uint64_t read(const std::byte* qmd, Bits bits) {
  if (!bits.exists()) return 0;
  return (loadUnaligned<uint64_t>(qmd + bits.low / 8) >> bits.low % 8 & widthMask(bits)) << bits.shift;
}

void write(MutableBytes qmd, Bits bits, uint64_t value) {
  if (!bits.exists()) return;
  auto word = loadUnaligned<uint64_t>(&qmd[bits.low / 8]);
  word = (word & ~(widthMask(bits) << bits.low % 8)) | (value >> bits.shift & widthMask(bits)) << bits.low % 8;
  std::memcpy(&qmd[bits.low / 8], &word, sizeof word);
}

uint32_t read32(ByteView qmd, Bits bits) { return static_cast<uint32_t>(read(qmd.data(), bits)); }

Dim3 read(ByteView qmd, const QmdLayout::Bits3& bits) {
  return {read32(qmd, bits.x), read32(qmd, bits.y), read32(qmd, bits.z)};
}

void write(MutableBytes qmd, const QmdLayout::Bits3& bits, Dim3 value) {
  write(qmd, bits.x, value.x);
  write(qmd, bits.y, value.y);
  write(qmd, bits.z, value.z);
}

// Visits each stretch of the mask, of at most 64 bits, with the number of its first bit.
void forEachMaskPart(const QmdLayout::Positions& at, const auto& visit) {
  size_t first = 0;
  const auto next = [&](Bits part) { visit(part, std::exchange(first, first + part.high - part.low + 1)); };
  for (uint16_t low = at.mask.low; low < at.mask.high; low += 64) next({static_cast<uint16_t>(low + 63), low});
  if (at.firstVersion == qmd_layouts::kAmpere.firstVersion) std::ranges::for_each(qmd_layouts::kAdaMask, next);
}

}  // namespace

const QmdLayout* QmdLayout::of(ByteView qmd) {
  const QmdLayout* layout = qmd.size() >= kSmallestQmdBytes ? ofLive(qmd.data()) : nullptr;
  return layout != nullptr && qmd.size() >= layout->bytes() ? layout : nullptr;
}

const QmdLayout* QmdLayout::ofLive(const std::byte* qmd) {
  const auto* found =
      std::ranges::find_if(qmd_layouts::kAll, [&](const QmdLayout& layout) { return layout.describes(qmd); });
  return found == qmd_layouts::kAll.end() ? nullptr : found;
}

const QmdLayout& QmdLayout::hopper() { return qmd_layouts::kAll.front(); }

bool QmdLayout::describes(const std::byte* qmd) const {
  const uint64_t version = read(qmd, at_.version);
  return version >= at_.firstVersion && version <= at_.lastVersion;
}

std::optional<TpcMask> QmdLayout::maskOf(ByteView qmd) const {
  if (at_.maskValid.exists() && read32(qmd, at_.maskValid) == 0) return std::nullopt;
  TpcMask mask;
  forEachMaskPart(at_, [&](Bits part, size_t first) { mask |= TpcMask(read(qmd.data(), part)) << first; });
  return at_.maskValid.exists() || mask.any() ? std::optional(mask) : std::nullopt;
}

QmdFields QmdLayout::decode(ByteView qmd) const {
  const uint32_t type = read32(qmd, at_.type);
  LaunchShape shape;
  shape.cooperative = type == kCooperative || type == kCooperativeCluster;
  if (type == kCluster || type == kCooperativeCluster) shape.cluster = read(qmd, at_.cluster);
  const Dim3 clusters = read(qmd, shape.cooperative ? at_.cooperativeGrid : at_.grid);
  shape.grid = {clusters.x * shape.cluster.x, clusters.y * shape.cluster.y, clusters.z * shape.cluster.z};
  shape.block = read(qmd, at_.block);
  shape.registers = read32(qmd, at_.registers);
  const uint32_t sharedBytes = read32(qmd, at_.sharedBytes);
  shape.sharedBytes = sharedBytes - std::min(sharedBytes, at_.reservedSharedBytes);

  QmdFields fields{shape, read(qmd.data(), at_.programAddress), maskOf(qmd)};
  if (read32(qmd, at_.release.enable) != 0)
    fields.timestampAddress = DeviceAddress{read(qmd.data(), at_.release.address)};
  if (const uint32_t coded = read32(qmd, at_.sharedConfiguration)) fields.sharedConfiguration = (coded - 1) * 4096;
  return fields;
}

Bytes QmdLayout::encode(const LaunchShape& shape, uint64_t programAddress) const {
  const bool clustered = shape.clusterSize() > 1;
  const Dim3 clusters{shape.grid.x / shape.cluster.x, shape.grid.y / shape.cluster.y, shape.grid.z / shape.cluster.z};
  Bytes qmd(at_.bytes);
  write(qmd, at_.version, at_.lastVersion);
  if (shape.cooperative) {
    write(qmd, at_.type, clustered ? kCooperativeCluster : kCooperative);
    write(qmd, at_.grid, Dim3{});
    write(qmd, at_.cooperativeGrid, clusters);
  } else {
    write(qmd, at_.type, clustered ? kCluster : kPlain);
    write(qmd, at_.grid, clusters);
  }
  if (clustered) write(qmd, at_.cluster, shape.cluster);
  write(qmd, at_.block, shape.block);
  write(qmd, at_.registers, std::max(16U, shape.registers));
  write(qmd, at_.sharedBytes, roundUp(shape.sharedBytes + at_.reservedSharedBytes, 128));
  write(qmd, at_.programAddress, programAddress);
  return qmd;
}

void QmdLayout::disableTpcs(MutableBytes qmd, const TpcMask& mask) const {
  const TpcMask combined = mask | maskOf(qmd).value_or(TpcMask{});
  const TpcMask lowWord(~uint64_t{0});
  forEachMaskPart(at_, [&](Bits part, size_t first) { write(qmd, part, (combined >> first & lowWord).to_ullong()); });
  write(qmd, at_.maskValid, 1);
}

bool QmdLayout::canTimestamp(ByteView qmd) const { return read32(qmd, at_.release.enable) == 0; }

bool QmdLayout::requestTimestamp(MutableBytes qmd, DeviceAddress timestamp) const {
  if (!canTimestamp(qmd) || number(timestamp) > widthMask(at_.release.address)) return false;
  write(qmd, at_.release.control, 0);  // no reduction, and the four-word size that includes the clock
  write(qmd, at_.release.enable, 1);
  write(qmd, at_.release.address, number(timestamp));
  write(qmd, at_.release.payload, 1);
  return true;
}

void QmdLayout::redirect(MutableBytes qmd, uint64_t programAddress) const {
  write(qmd, at_.programAddress, programAddress);
}

void QmdLayout::raiseRegisters(MutableBytes qmd, uint32_t least) const {
  write(qmd, at_.registers, std::max(least, read32(qmd, at_.registers)));
}

}  // namespace gpurr::inline gpu
