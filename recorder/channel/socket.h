// The Unix socket by which a recorded process finds the collector, and each notices the other's death.
#pragma once

#include <sys/types.h>

#include <optional>

#include "support/file.h"

namespace gpurr::inline recorder {

// A path that starts with @ is abstract: it is in no file system, and goes when its listener does.
File listenAt(const std::string& path);
File connectTo(const std::string& path);
File acceptFrom(const File& listener);
struct Peer {
  pid_t pid = 0;
  uid_t user = 0;
};
Peer peerOf(const File& socket);

// With its length. Sending to a peer that has gone does nothing, and receiving from one gives nothing.
void sendText(const File& socket, std::string_view text);
std::optional<std::string> receiveText(const File& socket);

void sendFile(const File& socket, const File& file);
File receiveFile(const File& socket);

}  // namespace gpurr::inline recorder
