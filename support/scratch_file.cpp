#include "support/scratch_file.h"

#include <sys/statvfs.h>

#include "support/error.h"
#include "support/temporaries.h"
#include "support/units.h"

namespace gpurr {

ScratchFile::ScratchFile(const std::string& name)
    : folder_(folderForTemporaries()), file_(namelessTemporaryFile(name)) {
  struct statvfs room{};
  const bool isKnown = fstatvfs(file_.descriptor(), &room) == 0 && room.f_blocks != 0;
  mostBytes_ = isKnown ? room.f_bavail * room.f_frsize / 2 : UINT64_MAX;
}

void ScratchFile::append(ByteView bytes) {
  size_ += bytes.size();
  if (size_ > mostBytes_) {
    throw unavailable("{} is larger than {}, which is half of the free room in {}", file_.name(),
                      formatSize(mostBytes_), folder_)
        .advising("set TMPDIR to a folder with more room");
  }
  file_.write(bytes);
}

}  // namespace gpurr
