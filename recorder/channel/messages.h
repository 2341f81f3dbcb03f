// What the preloaded library tells the collector. Both are built together, so the format may change.
#pragma once

#include <string_view>
#include <tuple>
#include <variant>

#include "driver/context.h"
#include "gpu/exchange.h"
#include "gpu/function.h"
#include "gpu/qmd.h"
#include "gpu/transfer.h"

namespace gpurr::inline recorder::message {

// Names a module, function, stream, allocation or transfer within one process. Never reused, unlike a handle.
enum class Serial : uint64_t { none = 0 };

// Each context that works while the window is open gets a trace. Every message is for one, or for the whole process.
enum class Addressee : uint32_t { process = 0 };

enum class TimestampSlot : uint32_t { none = UINT32_MAX };

// A message is either trivially copyable without pointers, or lists its members in fields().

// Large data travels in pieces, followed by the message that names their transfer.
struct Piece {
  enum class Use : uint8_t { image, store, digest };  // a digest's bytes are kept too, up to a limit
  static constexpr size_t kBytes = kMiB;              // all but a transfer's last are this long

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
  uint32_t registeredKernels = 0;
  uint32_t registeredVariables = 0;
  auto fields() { return std::tie(module, image, file, registeredKernels, registeredVariables); }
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
  uint32_t smCount = 0;  // of its green context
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

// The collector answers with the names of the module's variables. It can read the image; the library cannot.
struct GlobalsWanted {
  Serial module{};
  uint32_t computeMajor = 0;
  uint32_t computeMinor = 0;
  uint32_t driverVersion = 0;
};

// The program names the traces of its next window itself.
struct OutputChosen {
  std::string_view path;
  auto fields() { return std::tie(path); }
};

// The collector answers with the paths of the traces that it has finished since then.
struct TracesWanted {};

constexpr uint32_t kEveryThread = UINT32_MAX;

struct RangeBegan {
  Serial range{};
  uint32_t thread = 0;
  Nanoseconds time{};
  std::string_view name;
  std::string_view domain;
  auto fields() { return std::tie(range, thread, time, name, domain); }
};

struct RangeEnded {
  Serial range{};
  Nanoseconds time{};
};

// For the user.
struct Notice {
  std::string_view text;
  std::optional<Option> option;  // takes the place of "{}" in the text
  auto fields() { return std::tie(text, option); }
};

// The collector answers with why it has none to give; or with no text, and then the transit's file.
struct TransitWanted {
  Serial transit{};
};

struct TransitClosed {
  Serial transit{};
};

// No later message names these pieces, which went through a transit.
struct PiecesDropped {
  std::span<const Serial> pieces;
  auto fields() { return std::tie(pieces); }
};

// About the triggers up to this count.
struct TriggerAnswered {
  uint32_t count = 0;
  bool isOver = false;  // their windows have closed. Otherwise one is only ready to open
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
  uint64_t snapshotBytes = 0;
  bool isStaged = false;  // its memory comes as StagedPieces
  std::string_view job;
  uint32_t rank = 0;
  uint32_t jobSize = 0;
  auto fields() {
    return std::tie(time, command, environment, deviceName, uuid, memoryBytes, attributes, driverVersion, snapshotBytes,
                    isStaged, job, rank, jobSize);
  }
};

struct WindowClosed {
  // The process is exiting, and an exit handler may yet add work. The trace is whole if nothing more comes.
  bool mayResume = false;
  bool lacksWork = false;  // it was given up
};

// In place of a transfer's Piece messages: its bytes went through a transit, perhaps long ago.
struct StagedPieces {
  Serial transfer{};
  Piece::Use use{};
  std::span<const Serial> pieces;
  auto fields() { return std::tie(transfer, use, pieces); }
};

// Between these two, a flight recorder's window opens once more, so that a trace can start there.
struct SnapshotBegan {};

struct SnapshotEnded {
  bool isWhole = false;
};

// A flight recorder is to write what it holds, and go on.
struct HistoryWanted {
  std::string_view lacking;  // why its results were not sent, if they were not
  auto fields() { return std::tie(lacking); }
};

struct Saved {
  enum class When : uint8_t { background, start, end, snapshot, within } when{};  // as in a trace
  Nanoseconds length{};
  uint64_t bytes = 0;
};

// From the collector itself, for a trace that it builds later. By then the slots have been used again.
struct TimestampsTaken {
  struct One {
    TimestampSlot slot{};
    Nanoseconds time{};
  };
  std::span<const One> timestamps;
  auto fields() { return std::tie(timestamps); }
};

// The recorder has held the program up, to save or clear memory.
struct Paused {
  Nanoseconds length{};
};

struct ClockSampled {
  Nanoseconds host{};
  Nanoseconds gpu{};
};

struct Issue {
  Serial stream{};
  uint32_t thread = 0;
  Nanoseconds time{};
};

enum class MemoryKind : uint8_t { device, pinned, global, managed, pooled, mapped };  // as in a trace

struct Allocated {
  Issue issue;
  Serial allocation{};
  MemoryKind kind{};
  AddressRange range;
  bool atWindowStart = false;
  Serial contents{};
  Serial module{};
  std::string_view symbol;
  bool isShared = false;
  auto fields() { return std::tie(issue, allocation, kind, range, atWindowStart, contents, module, symbol, isShared); }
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

struct TextureSeen {
  enum class Kind : uint8_t { texture, surface, array } kind{};  // as in a trace
  uint64_t handle = 0;
  DeviceAddress address{};
  uint32_t levels = 0;
  ByteView resource, sampling, view, array;
  auto fields() { return std::tie(kind, handle, address, levels, resource, sampling, view, array); }
};

struct Qmd {
  TimestampSlot slot = TimestampSlot::none;
  uint32_t size = 0;
  std::array<std::byte, kLargestQmdBytes> bytes;  // not cleared, since every launch would pay for that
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
  Serial exchange{};  // of the message that will say what it exchanged with other GPUs
  auto fields() {
    return std::tie(issue, qmds, function, grid, block, cluster, dynamicSharedBytes, cooperative, arguments, attributes,
                    exchange);
  }
};

struct Exchanged {
  Serial exchange{};
  Exchange::Kind kind{};
  Communicator communicator;
  uint64_t sequence = 0;
  std::span<const Exchange::Buffer> inputs, outputs;
  Nanoseconds time{};
  Serial input{};  // transfers
  Serial output{};
  auto fields() { return std::tie(exchange, kind, communicator, sequence, inputs, outputs, time, input, output); }
};

struct Copied {
  Issue issue;
  std::span<const Qmd> qmds;
  Copy copy;
  Serial hostBytes{};        // the transfer that will bring them
  bool isHostStore = false;  // no call made it: it keeps track of memory that is written without calls
  auto fields() { return std::tie(issue, qmds, copy, hostBytes, isHostStore); }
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

// Between these two, the same thread sends the graph's nodes as ordinary work.
struct GraphBegan {
  // A graph that is launched as it was before need not send them again, until the next snapshot.
  enum class Nodes : uint8_t { follow, followToBeKept, asKept };
  Issue issue;
  Serial graph{};
  Nodes nodes = Nodes::follow;
};

struct GraphEnded {
  uint32_t thread = 0;
  TimestampSlot slot = TimestampSlot::none;
};

struct Ordered {
  enum class How : uint8_t { recordEvent, waitForEvent, hostWaitForStream, hostWaitForEvent, hostWaitForDevice };
  Issue issue;
  How how{};
  uint64_t event = 0;  // its handle: recording an event anew makes reuse harmless
};

using Any = std::variant<Piece, ModuleLoaded, ModuleUnloaded, FunctionSeen, StreamSeen, LimitSet, Lost, GlobalsWanted,
                         OutputChosen, TracesWanted, RangeBegan, RangeEnded, Notice, WindowOpened, WindowClosed, Paused,
                         ClockSampled, Allocated, Checked, Freed, TextureSeen, Launched, Copied, HostBytesTaken, Filled,
                         GraphBegan, GraphEnded, Ordered, TransitWanted, TransitClosed, PiecesDropped, TriggerAnswered,
                         StagedPieces, SnapshotBegan, SnapshotEnded, HistoryWanted, Saved, TimestampsTaken, Exchanged>;

}  // namespace gpurr::inline recorder::message
