#include "support/scratch_file.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "support/error.h"
#include "support/units.h"

namespace gpurr {
namespace {

constexpr const char* kAdvice = "set TMPDIR to a folder with more room";

}  // namespace

ScratchFile::ScratchFile(const std::string& name) {
  const char* preferred = std::getenv("TMPDIR");
  folder_ = preferred != nullptr && *preferred != 0 ? preferred : "/tmp";
  std::string path = folder_ + "/gpurr-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw systemError(format("cannot copy {} into {}", name, folder_)).advising(kAdvice);
  file_ = File(descriptor, name);
  unlink(path.c_str());
  struct statvfs room{};
  const bool isKnown = fstatvfs(descriptor, &room) == 0 && room.f_blocks != 0;
  mostBytes_ = isKnown ? room.f_bavail * room.f_frsize / 2 : UINT64_MAX;
}

void ScratchFile::append(ByteView bytes) {
  size_ += bytes.size();
  if (size_ > mostBytes_) {
    throw unavailable("{} is larger than {}, which is half of the free room in {}", file_.name(),
                      formatSize(mostBytes_), folder_)
        .advising(kAdvice);
  }
  file_.write(bytes);
}

}  // namespace gpurr
