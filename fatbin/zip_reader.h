// The files of a zip archive, as libarchive reads them. No other file includes libarchive.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fatbin/region.h"

namespace gpurr::fatbin {

bool startsAsZip(ByteView bytes);

// Goes by the archive's directory, as pip does, so an archive that is cut is refused.
class ZipReader : Immovable {
 public:
  explicit ZipReader(const Region& file);
  ~ZipReader();

  // Moves on to the next regular file, and returns its path.
  std::optional<std::string> nextFile();
  // More of that file, valid until the next call. Empty at its end, where its checksum is compared.
  ByteView nextBlock();

 private:
  void requireBoundedMethod() const;
  Error failure() const;

  struct State;
  Region file_;
  std::unique_ptr<State> state_;
};

}  // namespace gpurr::fatbin
