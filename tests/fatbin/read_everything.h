// All that gpurr does with the bytes of a file, for the mutation test and the fuzzer.
#pragma once

#include "fatbin/file_verdict.h"
#include "fatbin/host_file.h"
#include "fatbin/listing.h"

namespace gpurr::test {

inline void readEverything(ByteView bytes) {
  const fatbin::CodeFile file = fatbin::findCode(bytes, "input");
  std::vector<fatbin::Listed> images = listImages(file, true);
  readDeclarations(file, images);
  for (const fatbin::Platform platform : {fatbin::Platform{9, 0, 12040}, {8, 9, 0}}) {
    const fatbin::FileVerdict verdict(file, platform, false);
  }
}

}  // namespace gpurr::test
