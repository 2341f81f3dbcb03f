// The requests and replies of worker.capnp, and how they cross the socket.
#pragma once

#include "gpu/discovery.h"
#include "replayer/hardware/hardware.h"
#include "replayer/stepping/stepped_job.h"

namespace gpurr::inline replayer::worker {

constexpr int kSocketDescriptor = 3;
constexpr int kProgressDescriptor = 4;
constexpr int workloadDescriptorOf(size_t member) { return 5 + 2 * static_cast<int>(member); }
constexpr int blobsDescriptorOf(size_t member) { return workloadDescriptorOf(member) + 1; }
constexpr size_t kMostMembers = 64;

struct Discover {};

struct Load {
  // What the worker needs, beside its two descriptors, to make a member's trace again.
  struct Source {
    std::string name;
    std::vector<uint64_t> blobOffsets;
    std::vector<Bytes> blobsInMemory;
  };

  Job job;  // its members arrive without their traces
  std::vector<Source> sources;
  HardwareOptions options;
};

struct Prepare {
  std::vector<Setting> settings;
};

struct RunPrepared {
  uint32_t index = 0;
  bool stepsThrough = false;
};

using Request = std::variant<Discover, Load, Prepare, RunPrepared, StepRequest>;

struct Found {
  Discovery discovery;
};

struct Prepared {};

struct Ran {
  std::vector<MemberRuns> byMember;
};

using Reply = std::variant<Found, Prepared, Ran, StepReply>;

// These give false or nothing if the other process has gone.
bool sendRequest(const File& socket, const Request& request);
std::optional<Request> receiveRequest(const File& socket);
bool sendReply(const File& socket, const Reply& reply);
bool sendFailure(const File& socket, const Error& error);
// Throws the error that sendFailure was given.
std::optional<Reply> receiveReply(const File& socket);

}  // namespace gpurr::inline replayer::worker
