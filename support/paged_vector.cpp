#include "support/paged_vector.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "support/error.h"
#include "support/temporaries.h"

namespace gpurr {

PagedBytes::Slot& PagedBytes::slotWith(uint64_t page) const {
  const uint64_t index = page & slotMask_;
  if (index >= slots_.size()) slots_.resize(index + 1);
  Slot& slot = slots_[index];
  if (slot.page == page) return slot;

  if (slot.page && slot.isChanged) {
    if (!file_) file_ = namelessTemporaryFile("the temporary file");
    if (lseek(file_->descriptor(), static_cast<off_t>(*slot.page * kPageBytes), SEEK_SET) < 0)
      throw systemError("cannot write " + file_->name());
    file_->write(slot.bytes);
  }
  slot.bytes.assign(kPageBytes, std::byte{});
  if (file_) file_->readAt(page * kPageBytes, slot.bytes);
  slot.page = page;
  slot.isChanged = false;
  return slot;
}

void PagedBytes::read(uint64_t offset, MutableBytes into) const {
  while (!into.empty()) {
    const size_t length = std::min(into.size(), kPageBytes - offset % kPageBytes);
    std::memcpy(into.data(), &slotWith(offset / kPageBytes).bytes[offset % kPageBytes], length);
    into = into.subspan(length);
    offset += length;
  }
}

void PagedBytes::write(uint64_t offset, ByteView bytes) {
  size_ = std::max(size_, offset + bytes.size());
  while (!bytes.empty()) {
    const size_t length = std::min(bytes.size(), kPageBytes - offset % kPageBytes);
    Slot& slot = slotWith(offset / kPageBytes);
    std::memcpy(&slot.bytes[offset % kPageBytes], bytes.data(), length);
    slot.isChanged = true;
    bytes = bytes.subspan(length);
    offset += length;
  }
}

}  // namespace gpurr
