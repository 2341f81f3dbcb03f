// Which image each of the program's library, module, kernel and function handles came from.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "recorder/preload/state/outbox.h"
#include "recorder/preload/state/registrations.h"
#include "recorder/preload/state/thread_cache.h"

namespace gpurr::inline recorder {

// What a launch needs to know of its function.
struct KnownFunction {
  Serial serial{};
  std::vector<Parameter> parameters;
  Dim3 requiredCluster;
  Serial module{};
  CUmodule loadedAs = nullptr;
  CUcontext context = nullptr;
  mutable std::atomic<bool> globalsAreSaved = false;  // from then on they are tracked, like any allocation
  std::string peerSymbol;                             // its name, only if it talks to other GPUs

  bool waitsForPeers() const { return !peerSymbol.empty(); }
};

class PeerKernels;

class CodeRegistry {
 public:
  using Handle = const void*;

  CodeRegistry(const Driver& driver, const Outbox& outbox, const PeerKernels& peers)
      : driver_(driver), outbox_(outbox), peers_(peers) {}

  // Sends the image at once, since the program may free it as soon as it is loaded.
  void addImage(Handle loaded, ByteView image, const Registration& origin);
  // Forgets everything that came from the same image.
  void removeImage(Handle loaded);
  Serial moduleOf(Handle handle) const;
  std::set<Serial> modules() const;
  // Asks the collector the first time, which takes it milliseconds.
  std::vector<std::string> globalsOf(Serial module, const Profile& gpu);

  // A CUkernel can be launched in place of a CUfunction, but must be asked about differently.
  enum class Type : uint8_t { kernel, other };
  void addDerived(Handle derived, Type type, Handle from);

  static constexpr int kCacheConfig = -1;  // as an attribute
  void noteSetting(Handle function, int attribute, int value);

  // A context that comes back has the same handle, but its modules are loaded afresh.
  void forgetDescriptions();

  // Describes the function to the collector when it is new, or a setting may have changed.
  std::shared_ptr<const KnownFunction> function(CUfunction handle, CUcontext context);
  const Generation& generation() const { return generation_; }

 private:
  struct Entry {
    Serial module{};
    Type type = Type::other;
    Handle parent = nullptr;
    std::map<int, int> settings;
    std::shared_ptr<const KnownFunction> described;
    uint64_t describedAtChange = 0;
    uint64_t* changes = nullptr;  // in changesByName_, once it has been needed
  };

  Entry& entryOf(Handle function);
  uint64_t& changesOf(Handle function, Entry& entry);
  Serial moduleOfKernelBehind(CUfunction function) const;
  std::shared_ptr<const KnownFunction> describe(CUfunction handle, const Entry& entry, CUcontext context);

  const Driver& driver_;
  const Outbox& outbox_;
  const PeerKernels& peers_;
  mutable std::mutex mutex_;
  std::unordered_map<Handle, Entry> entries_;
  std::map<Serial, std::map<std::string, std::string>> globals_;  // by module and architecture
  // Settings made through one handle show through its aliases, which have the same name.
  std::unordered_map<std::string, uint64_t> changesByName_;
  Generation generation_;
};

}  // namespace gpurr::inline recorder
