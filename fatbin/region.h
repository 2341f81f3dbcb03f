// Untrusted bytes with their offset in the file. Every read is checked, and every error gives an offset.
#pragma once

#include <string_view>

#include "support/basics.h"
#include "support/error.h"

namespace gpurr::fatbin {

class Region {
 public:
  Region() = default;
  explicit Region(ByteView bytes, uint64_t offset = 0) : bytes_(bytes), offset_(offset) {}

  ByteView bytes() const { return bytes_; }
  std::string_view text() const { return textOf(bytes_); }
  uint64_t size() const { return bytes_.size(); }
  // Of the first byte, in the file.
  uint64_t offset() const { return offset_; }

  // These throw unless all that is asked for is there. `what` names it in the message.
  Region part(uint64_t at, uint64_t length, std::string_view what) const {
    if (at > size() || length > size() - at) throw overrun(at, length, what);
    return Region(bytes_.subspan(at, length), offset_ + at);
  }
  Region from(uint64_t at, std::string_view what) const { return part(at, at < size() ? size() - at : 0, what); }
  template <class T>
  T read(uint64_t at, std::string_view what) const {
    return loadUnaligned<T>(part(at, sizeof(T), what).bytes_.data());
  }
  // Up to the next zero byte.
  std::string_view stringAt(uint64_t at, std::string_view what) const;

  Error corrupt(std::string_view problem, uint64_t at = 0) const;

 private:
  Error overrun(uint64_t at, uint64_t length, std::string_view what) const;

  ByteView bytes_;
  uint64_t offset_ = 0;
};

}  // namespace gpurr::fatbin
