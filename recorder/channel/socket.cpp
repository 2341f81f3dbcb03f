#include "recorder/channel/socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "support/error.h"

namespace gpurr::inline recorder {
namespace {

File socketAt(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t), const char* action) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) throw unavailable("{} is too long a path for a socket", path);
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  File socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), path);
  if (TEMP_FAILURE_RETRY(attach(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), size)) != 0) {
    throw systemError(format("cannot {} {}", action, path));
  }
  return socket;
}

// One byte of data, to carry one descriptor.
struct Parcel : Immovable {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

File listenAt(const std::string& path) {
  File listener = socketAt(path, bind, "create");
  if (listen(listener.descriptor(), SOMAXCONN) != 0) throw systemError("cannot listen at " + path);
  return listener;
}

File connectTo(const std::string& path) { return socketAt(path, connect, "connect to"); }

File acceptFrom(const File& listener) {
  return {accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "a connection to " + listener.name()};
}

Peer peerOf(const File& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    throw systemError("cannot identify " + socket.name());
  }
  return {peer.pid, peer.uid};
}

void sendText(const File& socket, std::string_view text) {
  const std::string whole = std::string(textOf(bytesOf(static_cast<uint32_t>(text.size())))).append(text);
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent <= 0) return;
    rest.remove_prefix(sent);
  }
}

std::optional<std::string> receiveText(const File& socket) {
  const auto receive = [&](size_t size) -> std::optional<std::string> {
    std::string text(size, '\0');
    for (size_t done = 0; done < size;) {
      const ssize_t got = TEMP_FAILURE_RETRY(recv(socket.descriptor(), &text[done], size - done, 0));
      if (got <= 0) return std::nullopt;
      done += got;
    }
    return text;
  };
  const std::optional<std::string> size = receive(sizeof(uint32_t));
  return size ? receive(loadUnaligned<uint32_t>(size->data())) : std::nullopt;
}

void sendFile(const File& socket, const File& file) {
  Parcel parcel;
  const cmsghdr rights{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  const int descriptor = file.descriptor();
  std::memcpy(parcel.control.data(), &rights, sizeof rights);
  std::memcpy(parcel.control.data() + CMSG_LEN(0), &descriptor, sizeof descriptor);
  if (TEMP_FAILURE_RETRY(sendmsg(socket.descriptor(), &parcel.header, MSG_NOSIGNAL)) != 1) {
    throw systemError("cannot write to " + socket.name());
  }
}

File receiveFile(const File& socket) {
  Parcel parcel;
  const ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket.descriptor(), &parcel.header, MSG_CMSG_CLOEXEC));
  if (received != 1 || parcel.header.msg_controllen < CMSG_LEN(sizeof(int))) {
    throw unavailable("no answer from {}", socket.name());
  }
  return {loadUnaligned<int>(parcel.control.data() + CMSG_LEN(0)), "the recorder's shared memory"};
}

}  // namespace gpurr::inline recorder
