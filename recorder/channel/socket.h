// The Unix socket by which a recorded process finds the collector, and each notices the other's death.
#pragma once

#include <sys/types.h>

#include "support/file.h"

namespace gpurr {

File listenAt(const std::string& path);
File connectTo(const std::string& path);
File acceptFrom(const File& listener);
pid_t peerOf(const File& socket);

void sendFile(const File& socket, const File& file);
File receiveFile(const File& socket);

}  // namespace gpurr
