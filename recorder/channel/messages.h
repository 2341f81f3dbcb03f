// What the preloaded library tells the collector. Both ends are built together, so this is no format to keep.
#pragma once

#include <string_view>
#include <tuple>
#include <variant>

#include "driver/context.h"
#include "gpu/function.h"
#include "gpu/qmd.h"
#include "gpu/transfer.h"

namespace gpurr::message {

// Names a module, function, stream, allocation or transfer within one process. Never reused, unlike a handle.
enum class Serial : uint64_t { none = 0 };

enum class StampSlot : uint32_t { none = UINT32_MAX };

// A message is either trivially copyable without pointers, or lists its members in fields().

// Large data travels in pieces, followed by the message that names their transfer.
struct Piece {
  enum class Use : uint8_t { image, store, digest };
  static constexpr size_t kBytes = kMiB;  // all but a transfer's last are this long

  Serial transfer{};
  Use use{};
  ByteView bytes;
  auto fields() { return std::tie(transfer, use, bytes); }
};

// ---- Facts about the process, sent whether or not a window is open

struct ModuleLoaded {
  Serial module{};
  Serial image{};
  std::string_view file;
  auto fields() { return std::tie(module, image, file); }
};

struct ModuleUnloaded {
  Serial module{};
};

struct FunctionSeen {
  struct Attribute {
    FunctionAttribute id{};
    int32_t value = 0;
  };
  Serial function{};
  Serial module{};
  std::string_view name;
  std::span<const Parameter> parameters;
  std::span<const Attribute> attributes;
  uint8_t cacheConfig = 0;
  auto fields() { return std::tie(function, module, name, parameters, attributes, cacheConfig); }
};

struct StreamSeen {
  Serial stream{};
  bool isLegacy = false;
  bool isBlocking = false;
  int32_t priority = 0;
};

struct LimitSet {
  uint32_t id = 0;
  uint64_t value = 0;
};

struct Lost {
  enum class Harm : uint8_t {
    measurement,  // the work is all there
    work,         // of the open window
    state,        // that this window and every later one may depend on
  };
  Harm harm{};
  std::string_view what;
  auto fields() { return std::tie(harm, what); }
};

// For the user.
struct Notice {
  std::string_view text;
  auto fields() { return std::tie(text); }
};

// ---- A window

struct WindowOpened {
  struct DeviceAttribute {
    Attribute id{};
    int32_t value = 0;
  };
  Nanoseconds time{};
  std::string_view command;      // each argument followed by a zero
  std::string_view environment;  // likewise
  std::string_view deviceName;
  DeviceUuid uuid{};
  uint64_t memoryBytes = 0;
  std::span<const DeviceAttribute> attributes;
  uint32_t driverVersion = 0;
  auto fields() {
    return std::tie(time, command, environment, deviceName, uuid, memoryBytes, attributes, driverVersion);
  }
};

struct WindowClosed {};

struct ClockSampled {
  Nanoseconds host{};
  Nanoseconds gpu{};
};

struct Issue {
  Serial stream{};
  uint32_t thread = 0;
  Nanoseconds time{};
};

enum class MemoryKind : uint8_t { device, pinned, global };

struct Allocated {
  Issue issue;
  Serial allocation{};
  MemoryKind kind{};
  AddressRange range;
  bool atWindowStart = false;
  Serial contents{};
  Serial module{};
  std::string_view symbol;
  auto fields() { return std::tie(issue, allocation, kind, range, atWindowStart, contents, module, symbol); }
};

struct Checked {
  Issue issue;
  Serial allocation{};
  Serial contents{};
};

struct Freed {
  Issue issue;
  Serial allocation{};
};

struct Qmd {
  StampSlot slot = StampSlot::none;
  uint32_t size = 0;
  std::array<std::byte, kLargestQmdBytes> bytes{};
};

struct Launched {
  struct Attribute {
    uint32_t id = 0;
    uint32_t size = 0;
    std::array<std::byte, sizeof(CUlaunchAttributeValue)> value{};
  };
  Issue issue;
  std::span<const Qmd> qmds;
  Serial function{};
  Dim3 grid, block, cluster;
  uint32_t dynamicSharedBytes = 0;
  bool cooperative = false;
  ByteView arguments;
  std::span<const Attribute> attributes;
  auto fields() {
    return std::tie(issue, qmds, function, grid, block, cluster, dynamicSharedBytes, cooperative, arguments,
                    attributes);
  }
};

struct Copied {
  Issue issue;
  std::span<const Qmd> qmds;
  Copy copy;
  Serial hostBytes{};  // the transfer that will bring them
  auto fields() { return std::tie(issue, qmds, copy, hostBytes); }
};

struct HostBytesTaken {
  Serial transfer{};
  Nanoseconds time{};  // when the copy was seen to be complete
};

struct Filled {
  Issue issue;
  std::span<const Qmd> qmds;
  Fill fill;
  auto fields() { return std::tie(issue, qmds, fill); }
};

struct Ordered {
  enum class How : uint8_t { recordEvent, waitForEvent, hostWaitForStream, hostWaitForEvent, hostWaitForDevice };
  Issue issue;
  How how{};
  uint64_t event = 0;  // its handle: recording an event anew makes reuse harmless
};

using Any = std::variant<Piece, ModuleLoaded, ModuleUnloaded, FunctionSeen, StreamSeen, LimitSet, Lost, Notice,
                         WindowOpened, WindowClosed, ClockSampled, Allocated, Checked, Freed, Launched, Copied,
                         HostBytesTaken, Filled, Ordered>;

}  // namespace gpurr::message
