#include "support/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.h"
#include "support/scratch_file.h"

namespace gpurr {
namespace {

struct stat statusOf(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) throw systemError("cannot examine " + file.name());
  return status;
}

File copyOfPipe(const File& pipe) {
  ScratchFile copy(pipe.name());
  Bytes buffer(256 * kKiB);
  for (;;) {
    // A named pipe that has had no writer yet reads as ended, while poll() waits for one.
    pollfd waited{.fd = pipe.descriptor(), .events = POLLIN};
    const ssize_t got = poll(&waited, 1, -1) < 0 ? -1 : read(pipe.descriptor(), buffer.data(), buffer.size());
    if (got == 0) return std::move(copy).finish();
    if (got < 0 && errno != EINTR && errno != EAGAIN)
      throw systemError("cannot read " + pipe.name(), ErrorKind::badInput);
    if (got > 0) copy.append(std::span(buffer).first(got));
  }
}

}  // namespace

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) throw systemError("cannot open " + name_);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::openToRead(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe whose writer has already ended would wait for another.
  const int descriptor =
      path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw systemError("cannot open " + path, ErrorKind::badInput);
  File file(descriptor, path);
  const mode_t mode = statusOf(file).st_mode;
  if (S_ISREG(mode)) return file;
  if (S_ISDIR(mode)) throw badInput("{} is a folder, not a file", path);
  if (!S_ISFIFO(mode) && !S_ISSOCK(mode)) throw badInput("{} is not a regular file or a pipe", path);
  File copy = copyOfPipe(file);
  if (copy.size() == 0)
    throw badInput("{} is a pipe that gave nothing: its writer failed, or it was read before", path);
  return copy;
}

File File::createPrivate(const std::string& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) throw systemError("cannot create " + path, ErrorKind::badInput);
  return {descriptor, path};
}

File File::inMemory(const std::string& name, uint64_t size) {
  constexpr size_t kLongestName = 249;
  File file(memfd_create(name.substr(0, kLongestName).c_str(), MFD_CLOEXEC), name);
  if (ftruncate(file.descriptor(), static_cast<off_t>(size)) != 0) throw systemError("cannot size " + name);
  return file;
}

uint64_t File::size() const { return statusOf(*this).st_size; }

size_t File::readAt(uint64_t offset, MutableBytes into) const {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw systemError("cannot read " + name_, ErrorKind::badInput);
    if (got > 0) done += got;
  }
  return done;
}

Bytes File::readAll() const {
  Bytes bytes(size());
  bytes.resize(readAt(0, bytes));
  return bytes;
}

void File::write(ByteView bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw systemError("cannot write " + name_);
    if (written > 0) bytes = bytes.subspan(written);
  }
}

File File::duplicate() const { return {fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), name_}; }

}  // namespace gpurr
