#include "recorder/collector/staging/staging.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/error.h"
#include "support/options.h"
#include "support/units.h"

namespace gpurr::inline recorder {
namespace {

constexpr uint64_t kCellsInStripe = 64;

// In a container, the group's limit is what gets a process killed.
uint64_t availableMemory() {
  uint64_t kibibytes = 0;
  std::ifstream info("/proc/meminfo");
  for (std::string word; info >> word;) {
    if (word == "MemAvailable:") info >> kibibytes;
  }
  uint64_t limit = 0;
  if (!(std::ifstream("/sys/fs/cgroup/memory.max") >> limit)) return kibibytes * kKiB;
  std::ifstream usage("/sys/fs/cgroup/memory.stat");
  uint64_t bytes = 0;
  for (std::string kind; usage >> kind >> bytes;) {
    if (kind == "anon" || kind == "shmem") limit -= std::min(limit, bytes);
  }
  return std::min(limit, kibibytes * kKiB);
}

void touchPages(MutableBytes memory) {
  for (uint64_t page = 0; page < memory.size(); page += 4 * kKiB) memory[page] = std::byte{1};
}

}  // namespace

StagedPiece::StagedPiece(Staging& staging, ByteView bytes, const Copier& copy)
    : staging_(staging), size_(bytes.size()) {
  std::unique_lock lock(staging.mutex_);
  const bool isSmall = size_ < kPieceBytes;
  if (!isSmall) cell_ = staging.takeCell();
  if (cell_ == nullptr && !(isSmall && staging.takeMemory(size_))) offsetInFile_ = staging.takeOffset();
  lock.unlock();

  if (cell_ != nullptr && copy) {
    copy(cell_, bytes);
  } else if (cell_ != nullptr) {
    std::memcpy(cell_, bytes.data(), size_);
  } else if (!offsetInFile_) {
    small_.assign(bytes.begin(), bytes.end());
  } else {
    errno = ENOSPC;  // what a short write means
    if (std::cmp_equal(pwrite(staging.file_.descriptor(), bytes.data(), size_, static_cast<off_t>(*offsetInFile_)),
                       size_))
      return;
    const Error error = systemError("cannot write " + staging.file_.name());
    lock.lock();
    staging.giveBack(*offsetInFile_);
    throw Error(error);
  }
}

StagedPiece::~StagedPiece() {
  const std::scoped_lock lock(staging_.mutex_);
  if (cell_ != nullptr) staging_.giveBack(cell_);
  if (offsetInFile_) staging_.giveBack(*offsetInFile_);
  staging_.memoryTaken_ -= small_.size();
}

ByteView StagedPiece::read(Bytes& buffer) const {
  if (!offsetInFile_) return {cell_ != nullptr ? cell_ : small_.data(), size_};
  buffer.resize(size_);
  if (staging_.file_.readAt(*offsetInFile_, buffer) != size_) throw unavailable("{} is cut", staging_.file_.name());
  return buffer;
}

std::optional<Hash> StagedPiece::hash() const {
  const std::scoped_lock lock(staging_.mutex_);
  return hash_;
}

void StagedPiece::noteHash(Hash hash) const {
  const std::scoped_lock lock(staging_.mutex_);
  hash_ = hash;
}

Staging::~Staging() {
  if (!arena_.empty()) munmap(arena_.data(), arena_.size());
}

bool Staging::takeMemory(uint64_t bytes) {
  if (!mostMemory_) mostMemory_ = availableMemory() / 2;
  if (bytes > *mostMemory_ - memoryTaken_) return false;
  memoryTaken_ += bytes;
  return true;
}

void Staging::mapArena() {
  if (!mostMemory_) mostMemory_ = availableMemory() / 2;
  const uint64_t size = roundUp(std::max<uint64_t>(*mostMemory_, 1), kCellsInStripe * kPieceBytes);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw systemError(format("cannot reserve {} for staging", formatSize(size)));
  arena_ = {static_cast<std::byte*>(start), size};
  madvise(start, size, MADV_HUGEPAGE);
  madvise(start, size, MADV_DONTFORK);
}

void Staging::reserve() {
  const std::scoped_lock lock(mutex_);
  if (const uint64_t available = availableMemory(); mostMemory_ > available) {
    throw unavailable("cannot reserve {} for staging, since {} of memory is available", formatSize(mostMemory_.value()),
                      formatSize(available));
  }
  mapArena();
  isReserved_ = true;
  constexpr uint64_t kStripeBytes = kCellsInStripe * kPieceBytes;
  std::atomic<uint64_t> next = 0;
  std::vector<std::jthread> threads(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (uint64_t stripe = 0; (stripe = next.fetch_add(kStripeBytes)) < arena_.size();)
        touchPages(arena_.subspan(stripe, kStripeBytes));
    });
  }
}

void Staging::prepareRoom(uint64_t bytes, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  // Without an arena nothing has been staged, and mapping one could fail.
  while (!arena_.empty() && freeCells_.size() * kPieceBytes < bytes && !stop.stop_requested()) {
    std::byte* cell = takeFreshCell();
    if (cell == nullptr) return;
    lock.unlock();
    touchPages({cell, kPieceBytes});
    lock.lock();
    freeCells_.push_back(cell);
  }
}

// Cells are used again rather than given back, since page faults take longer than the copy itself.
std::byte* Staging::takeCell() {
  if (freeCells_.empty()) return takeFreshCell();
  std::byte* cell = freeCells_.back();
  freeCells_.pop_back();
  return cell;
}

std::byte* Staging::takeFreshCell() {
  if (arena_.empty()) mapArena();
  if (!takeMemory(kPieceBytes)) return nullptr;
  // Every other cell first, or two threads would each clear the huge page that their cells share.
  const uint64_t within = cellsTouched_ % kCellsInStripe;
  const uint64_t index = cellsTouched_++ - within + 2 * within % kCellsInStripe + 2 * within / kCellsInStripe;
  return &arena_[index * kPieceBytes];
}

void Staging::giveBack(std::byte* cell) {
  freeCells_.push_back(cell);
  if (isReserved_ || freeCells_.size() < cellsTouched_) return;
  madvise(arena_.data(), arena_.size(), MADV_DONTNEED);
  memoryTaken_ -= std::exchange(cellsTouched_, 0) * kPieceBytes;
  freeCells_.clear();
}

uint64_t Staging::takeOffset() {
  if (!freeOffsets_.empty()) {
    const uint64_t offset = freeOffsets_.back();
    freeOffsets_.pop_back();
    return offset;
  }
  const std::filesystem::path folder = std::filesystem::absolute(trace_).parent_path();
  if (file_.descriptor() < 0) {
    std::string name = folder / ".gpurr-staging-XXXXXX";
    file_ = File(mkostemp(name.data(), O_CLOEXEC), "the staging file in " + folder.string());
    unlink(name.c_str());
  }
  if (fileBytes_ == 0) mostInFile_ = std::filesystem::space(folder).available / 2;
  if (fileBytes_ + kPieceBytes > mostInFile_) {
    throw unavailable("staging has filled {} of memory, and {} in {}, which is half of the room that was free there",
                      formatSize(*mostMemory_), formatSize(fileBytes_), folder.string())
        .advising(phrase("a larger {}, or a disk with more room", Option::staging));
  }
  return std::exchange(fileBytes_, fileBytes_ + kPieceBytes);
}

void Staging::giveBack(uint64_t offset) {
  freeOffsets_.push_back(offset);
  if (freeOffsets_.size() * kPieceBytes < fileBytes_ || ftruncate(file_.descriptor(), 0) != 0) return;
  fileBytes_ = 0;
  freeOffsets_.clear();
}

}  // namespace gpurr::inline recorder
