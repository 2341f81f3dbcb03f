// What a program asked of the GPU. trace.capnp says what each field means.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gpu/function.h"
#include "gpu/launch_shape.h"
#include "gpu/qmd.h"
#include "gpu/transfer.h"
#include "traces/model/content.h"

namespace gpurr::inline traces {

enum class ModuleId : uint32_t {};
enum class FunctionId : uint32_t {};
enum class AllocationId : uint32_t {};
enum class EventId : uint32_t {};
enum class OperationId : uint64_t {};

struct Module {
  Content image;
  std::string file;
  uint32_t registeredKernels = 0;
  uint32_t registeredVariables = 0;
  bool operator==(const Module&) const = default;
};

struct Function {
  std::optional<ModuleId> module;
  std::string name;
  std::vector<Parameter> parameters;
  std::map<FunctionAttribute, int32_t> attributes;
  uint8_t cacheConfig = 0;

  // It exchanges data with other GPUs, and would wait for ever without them.
  bool waitsForPeers() const;
  int32_t attribute(FunctionAttribute which, int32_t otherwise = 0) const;
  auto operator<=>(const Function&) const = default;
};

struct Stream {
  enum class Kind : uint8_t { legacy, blocking, nonBlocking } kind = Kind::legacy;
  int32_t priority = 0;
  uint32_t tenant = 0;
  uint32_t smCount = 0;
  bool operator==(const Stream&) const = default;
};

struct Allocation {
  enum class Kind : uint8_t { device, pinned, global, managed, pooled, mapped } kind = Kind::device;
  AddressRange range;
  bool atWindowStart = false;
  std::optional<Content> initial;
  ModuleId module{};
  std::string symbol;
  bool isShared = false;

  // By the host or by another process, with no call to the driver.
  bool isWrittenFromOutside() const { return kind == Kind::pinned || kind == Kind::managed || isShared; }
  bool operator==(const Allocation&) const = default;
};

struct Limit {
  uint32_t id = 0;
  uint64_t value = 0;
  bool operator==(const Limit&) const = default;
};

struct Texture {
  uint64_t handle = 0;
  Bytes resource, sampling, view, array;
  Content texels;
  enum class Kind : uint8_t { texture, surface, array } kind = Kind::texture;
  DeviceAddress address{};
  uint32_t levels = 0;
  bool operator==(const Texture&) const = default;
};

struct Interval {
  Nanoseconds start{};
  Nanoseconds end{};

  Nanoseconds duration() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

struct Range {
  std::string name;
  std::string domain;
  std::optional<uint32_t> thread;
  OperationId first{};
  OperationId end{};
  Interval time;
  bool operator==(const Range&) const = default;
};

struct Launch {
  struct Attribute {
    uint32_t id = 0;
    Bytes value;
    bool operator==(const Attribute&) const = default;
  };
  static constexpr size_t kMaxAttributeBytes = 64;

  FunctionId function{};
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  uint32_t dynamicSharedBytes = 0;
  bool cooperative = false;
  Bytes arguments;
  std::vector<Attribute> attributes;
  Nanoseconds blockTime{};
  std::vector<SmId> allowedSms;
  bool operator==(const Launch&) const = default;
};

struct RecordEvent {
  EventId event{};
  bool operator==(const RecordEvent&) const = default;
};

struct WaitForEvent {
  EventId event{};
  bool operator==(const WaitForEvent&) const = default;
};

struct HostWait {
  enum class For : uint8_t { stream, event, device } target = For::device;
  EventId event{};
  bool operator==(const HostWait&) const = default;
};

struct Allocate {
  AllocationId allocation{};
  bool operator==(const Allocate&) const = default;
};

struct Free {
  AllocationId allocation{};
  bool operator==(const Free&) const = default;
};

struct Check {
  AllocationId allocation{};
  Content expected;
  bool operator==(const Check&) const = default;
};

struct GraphLaunch {
  uint32_t graph = 0;
  bool operator==(const GraphLaunch&) const = default;
};

// For a case of Operation::visit that takes several kinds: [](const OneOf<Copy, Fill> auto& transfer) {}.
template <class Kind, class... Kinds>
concept OneOf = (std::is_same_v<Kind, Kinds> || ...);

// A visitor that takes this would take any new kind of operation too.
struct UnknownKind {};

struct Operation {
  using Action =
      std::variant<Launch, Copy, Fill, RecordEvent, WaitForEvent, HostWait, Allocate, Free, Check, GraphLaunch>;

  Action action;
  StreamId stream{};
  uint32_t thread = 0;
  Nanoseconds issued{};
  std::vector<Bytes> qmds;
  bool isUntimed = false;
  bool isGraphNode = false;
  Nanoseconds recordersPause{};

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&action);
  }
  // Calls the case for its kind. Every kind must be named, so a new one does not compile until each stage handles it.
  template <class... Cases>
    requires(!std::is_invocable_v<Overloaded<Cases...>, const UnknownKind&>)
  decltype(auto) visit(Cases... cases) const {
    return std::visit(Overloaded<Cases...>{std::move(cases)...}, action);
  }
  // Whether it keeps the GPU busy, as opposed to ordering or observing what does.
  bool isWork() const {
    return visit([](const OneOf<Launch, Copy, Fill> auto&) { return true; },
                 [](const OneOf<RecordEvent, WaitForEvent, HostWait, Allocate, Free, Check, GraphLaunch> auto&) {
                   return false;
                 });
  }
  bool isLaunch() const { return as<Launch>() != nullptr; }
  bool usesStream() const;
  // The last QMD, if there is one and its layout is known.
  std::optional<QmdFields> decodedQmd() const;
  bool operator==(const Operation&) const = default;
};

struct HostBytes {
  OperationId operation{};
  Content bytes;
  bool operator==(const HostBytes&) const = default;
};

LaunchShape shapeOf(const Launch& launch, const Function& function);

// By a copy or a fill; zero for anything else.
uint64_t bytesMovedBy(const Operation& operation);

// "copy to device", "fill" and so on; for work that has no kernel name.
std::string_view kindOf(const Operation& operation);

}  // namespace gpurr::inline traces
