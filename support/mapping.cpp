#include "support/mapping.h"

#include <sys/mman.h>

#include "support/error.h"

namespace gpurr {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

Mapping::Mapping(void* address, size_t size) {
  if (address == MAP_FAILED) throw systemError(format("cannot map {} bytes", size));
  bytes_ = {static_cast<std::byte*>(address), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

Mapping Mapping::sharedWithChildren(size_t size) {
  return {mmap(nullptr, size, kReadWrite, MAP_SHARED | MAP_ANONYMOUS, -1, 0), size};
}

Mapping Mapping::shared(const File& file, uint64_t offset, size_t size) {
  return {mmap(nullptr, size, kReadWrite, MAP_SHARED, file.descriptor(), static_cast<off_t>(offset)), size};
}

Mapping Mapping::readOnly(const File& file) {
  const size_t size = file.size();
  return size == 0 ? Mapping() : Mapping(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0), size);
}

Mapping Mapping::mirrored(const File& file, uint64_t offset, size_t size) {
  Mapping both(mmap(nullptr, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 2 * size);
  for (std::byte* half : {both.data(), both.data() + size}) {
    if (mmap(half, size, kReadWrite, MAP_SHARED | MAP_FIXED, file.descriptor(), static_cast<off_t>(offset)) != half) {
      throw systemError("cannot map " + file.name());
    }
  }
  return both;
}

}  // namespace gpurr
