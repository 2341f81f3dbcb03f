#include "recorder/collector/trace_builder.h"

#include "driver/call_arguments.h"
#include "support/process.h"

namespace gpurr::inline recorder {
namespace {

static_assert(message::Piece::kBytes == kPieceBytes);
static_assert(number(message::MemoryKind::mapped) == number(Allocation::Kind::mapped));
static_assert(number(message::Saved::When::within) == number(Saving::When::within));

constexpr uint64_t kOperationsBetweenTimestampSweeps = 1024;
constexpr size_t kEndsPerRecord = 8192;
// A result's hash is enough unless it varies from run to run, so the bytes of results may not grow a trace without end.
constexpr uint64_t kMostResultBytes = 2 * kGiB;
// Sums of atomics are mostly small, and must not lose their place to large tensors.
constexpr uint64_t kLargestSmallResult = 16 * kMiB;
constexpr uint64_t kReserveForSmallResults = kGiB;

Profile profileOf(const message::WindowOpened& opened) {
  Profile profile{std::string(opened.deviceName), opened.memoryBytes, {}};
  for (const auto& [id, value] : opened.attributes) profile.attributes[id] = value;
  return profile;
}

Origin originOf(const message::WindowOpened& opened, const RecordingSettings& settings) {
  return {.kind = settings.isDryRun ? Origin::Kind::dryRun : Origin::Kind::recording,
          .toolVersion = GPURR_VERSION,
          .command = splitZeroTerminated(opened.command),
          .environment = splitZeroTerminated(opened.environment),
          .window = settings.window.spelling.data(),
          .hasData = settings.withData,
          .createdUnixSeconds = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()),
          .rank = rankOf(opened)};
}

}  // namespace

std::optional<JobRank> rankOf(const message::WindowOpened& opened) {
  if (opened.rank >= opened.jobSize) return std::nullopt;
  return JobRank{std::string(opened.job), opened.rank, opened.jobSize};
}

TraceBuilder::TraceBuilder(File file, const message::WindowOpened& opened, const ProcessState& process,
                           const RecordingSettings& settings, Channel* channel)
    : process_(process),
      settings_(settings),
      opened_(opened.time),
      uuid_(opened.uuid),
      profile_(profileOf(opened)),
      writer_(std::move(file)),
      definitions_(process, writer_, settings_.withData),
      channel_(channel) {
  writer_.add(originOf(opened, settings_));
  writer_.add(Device{profile_, Topology::assumed(profile_)});
  writer_.add(RunInfo{.driverVersion = opened.driverVersion});
  for (const auto& [id, value] : process.limits) writer_.add(Limit{id, value});
  for (const auto& [what, count] : process.lastingLosses) lose(what, true, count);
  writer_.flush();
}

void TraceBuilder::add(const message::Any& any) {
  keptGraphs_.watch(any);
  takeAny(any);
}

void TraceBuilder::takeAny(const message::Any& any) {
  std::visit(
      [this](const auto& message) {
        if constexpr (requires { this->take(message); }) take(message);
      },
      any);
}

void TraceBuilder::take(const message::Piece& piece) {
  switch (piece.use) {
    case message::Piece::Use::store:
      writer_.store(transfers_[piece.transfer], piece.bytes, TraceWriter::Material::memory);
      break;
    case message::Piece::Use::digest: addResult(transfers_[piece.transfer], piece.bytes); break;
    case message::Piece::Use::image: break;
  }
}

// Most results are pieces that the trace has already, and those are not even read.
void TraceBuilder::add(const message::StagedPieces& staged, const StagedPiece& piece) {
  Content& content = transfers_[staged.transfer];
  const std::optional<Hash> hash = piece.hash();
  if (hash && (!writer_.lacks(*hash) || (staged.use == message::Piece::Use::digest && !hasRoomFor(content)))) {
    content.pieces.push_back(*hash);
    content.size += piece.size();
    return;
  }
  take(message::Piece{staged.transfer, staged.use, piece.read(buffer_)});
  if (!content.pieces.empty()) piece.noteHash(content.pieces.back());
}

void TraceBuilder::take(const message::Saved& saved) {
  const auto when = static_cast<Saving::When>(std::min(saved.when, message::Saved::When::within));
  writer_.add(savings_.emplace_back(when, saved.length, saved.bytes));
}

void TraceBuilder::take(const message::TimestampsTaken& taken) {
  std::unordered_map<message::TimestampSlot, Nanoseconds> times;
  for (const auto& [slot, time] : taken.timestamps) times[slot] = time;
  timestamps_.collect(gpuEnds_, [&](message::TimestampSlot slot) {
    const auto found = times.extract(slot);
    return found ? std::optional(found.mapped()) : std::nullopt;
  });
}

bool TraceBuilder::hasRoomFor(const Content& result) const {
  return resultBytes_ < kMostResultBytes + (result.size < kLargestSmallResult ? kReserveForSmallResults : 0);
}

void TraceBuilder::addResult(Content& result, ByteView piece) {
  if (!hasRoomFor(result)) return appendDigest(result, piece);
  const size_t before = writer_.piecesStored();
  writer_.store(result, piece, TraceWriter::Material::memory);
  resultBytes_ += (writer_.piecesStored() - before) * piece.size();
}

void TraceBuilder::take(const message::Allocated& allocated) {
  Allocation allocation{.kind = static_cast<Allocation::Kind>(allocated.kind),
                        .range = allocated.range,
                        .atWindowStart = allocated.atWindowStart,
                        .isShared = allocated.isShared};
  if (allocated.contents != Serial::none) allocation.initial = takeTransfer(allocated.contents);
  if (allocated.kind == message::MemoryKind::global) {
    const std::optional<ModuleId> module = definitions_.module(allocated.module);
    if (!module) return lose(format("the code of the global {} is unknown", allocated.symbol), true);
    allocation.module = *module;
    allocation.symbol = allocated.symbol;
  }
  writer_.add(allocation);
  const AllocationId id = liveAllocations_[allocated.allocation] = AllocationId{allocations_++};
  if (!allocated.atWindowStart) addOperation(allocated.issue, Allocate{id});
}

// An allocation is unknown in these two only after a loss that has been counted.
void TraceBuilder::take(const message::Checked& checked) {
  Content expected = takeTransfer(checked.contents);
  const auto known = liveAllocations_.find(checked.allocation);
  if (known != liveAllocations_.end()) addOperation(checked.issue, Check{known->second, std::move(expected)});
}

void TraceBuilder::take(const message::Freed& freed) {
  if (const auto known = liveAllocations_.extract(freed.allocation)) addOperation(freed.issue, Free{known.mapped()});
}

void TraceBuilder::take(const message::Launched& launched) {
  Launch launch{.function = definitions_.function(launched.function),
                .grid = launched.grid,
                .block = launched.block,
                .cluster = launched.cluster,
                .dynamicSharedBytes = launched.dynamicSharedBytes,
                .cooperative = launched.cooperative,
                .arguments = {launched.arguments.begin(), launched.arguments.end()}};
  for (const auto& [id, size, value] : launched.attributes) {
    launch.attributes.push_back({id, {value.begin(), value.begin() + std::min<size_t>(size, value.size())}});
  }
  if (std::exchange(hasReusedHandle_, false))
    launch.attributes.push_back({kTexturesInForce, {bytesOf(textures_).begin(), bytesOf(textures_).end()}});
  const OperationId operation = addOperation(launched.issue, std::move(launch), launched.qmds);
  const bool isTimestamped = timestamps_.expect(operation, launched.qmds);
  if (launched.exchange != Serial::none) awaitedExchanges_[launched.exchange] = operation;
  ++launches_;
  if (settings_.withQmds && !isTimestamped && !graphOfThread_.contains(launched.issue.thread)) {
    lose(launched.qmds.empty() ? "a launch has no QMD and no time" : "a launch has no time", false);
  }
}

void TraceBuilder::take(const message::Exchanged& exchanged) {
  StandIn standIn{.exchange = {exchanged.kind,
                               exchanged.communicator,
                               exchanged.sequence,
                               {exchanged.inputs.begin(), exchanged.inputs.end()},
                               {exchanged.outputs.begin(), exchanged.outputs.end()}},
                  .time = exchanged.time,
                  .input = takeTransfer(exchanged.input),
                  .output = takeTransfer(exchanged.output)};
  const auto awaited = awaitedExchanges_.extract(exchanged.exchange);
  if (!awaited) return;  // from before a flight recorder's snapshot
  standIn.operation = awaited.mapped();
  writer_.add(standIn);
}

void TraceBuilder::take(const message::Copied& copied) {
  const OperationId operation = addOperation(copied.issue, copied.copy, copied.qmds, copied.isHostStore);
  const bool isTimestamped = timestamps_.expect(operation, copied.qmds);
  if (copied.hostBytes != Serial::none)
    awaitedCopies_[copied.hostBytes] = {operation, !isTimestamped && !graphOfThread_.contains(copied.issue.thread)};
}

void TraceBuilder::take(const message::HostBytesTaken& taken) {
  Content bytes = takeTransfer(taken.transfer);
  const auto awaited = awaitedCopies_.extract(taken.transfer);
  if (!awaited) return;  // of a window that was given up
  const auto [operation, endsWhenTaken] = awaited.mapped();
  if (settings_.withData) writer_.add(HostBytes{operation, std::move(bytes)});
  if (endsWhenTaken) hostEnds_.ends.emplace_back(operation, taken.time - opened_);
}

void TraceBuilder::take(const message::Filled& filled) {
  timestamps_.expect(addOperation(filled.issue, filled.fill, filled.qmds), filled.qmds);
}

void TraceBuilder::take(const message::Ordered& ordered) {
  using How = message::Ordered::How;
  const auto event = [&] { return definitions_.event(ordered.event); };
  switch (ordered.how) {
    case How::recordEvent: addOperation(ordered.issue, RecordEvent{event()}); break;
    case How::waitForEvent: addOperation(ordered.issue, WaitForEvent{event()}); break;
    case How::hostWaitForStream: addOperation(ordered.issue, HostWait{HostWait::For::stream}); break;
    case How::hostWaitForEvent: addOperation(ordered.issue, HostWait{HostWait::For::event, event()}); break;
    case How::hostWaitForDevice: addOperation(ordered.issue, HostWait{HostWait::For::device}); break;
  }
}

void TraceBuilder::take(const message::TextureSeen& seen) {
  const auto copy = [](ByteView bytes) { return Bytes(bytes.begin(), bytes.end()); };
  const Texture texture{seen.handle,
                        copy(seen.resource),
                        copy(seen.sampling),
                        copy(seen.view),
                        copy(seen.array),
                        {},
                        static_cast<Texture::Kind>(seen.kind),
                        seen.address,
                        seen.levels};
  if (texture.kind != Texture::Kind::array) {
    const auto [known, isNew] = textureOfHandle_.try_emplace(texture.handle, texture);
    if (!isNew && std::exchange(known->second, texture) == texture) return;
    hasReusedHandle_ = hasReusedHandle_ || !isNew;
  }
  writer_.add(texture);
  ++textures_;
}

void TraceBuilder::take(const message::GraphBegan& began) {
  const OperationId launch = addOperation(began.issue, GraphLaunch{definitions_.graph(began.graph)});
  graphOfThread_[began.issue.thread] = launch;
  if (began.nodes == message::GraphBegan::Nodes::asKept &&
      !keptGraphs_.repeat(began, std::bind_front(&TraceBuilder::takeAny, this))) {
    lose("the nodes of a graph are missing", true);
  }
}

void TraceBuilder::take(const message::GraphEnded& ended) {
  if (const auto launch = graphOfThread_.extract(ended.thread)) timestamps_.expect(launch.mapped(), ended.slot);
}

void TraceBuilder::take(const message::RangeEnded& ended) {
  const auto start = rangeStarts_.extract(ended.range);
  const auto open = process_.openRanges.find(ended.range);
  if (open == process_.openRanges.end()) return;
  Range range = open->second;
  range.first = start ? start.mapped() : OperationId{0};  // it began before the window
  range.end = OperationId{operations_};
  range.time = {range.time.start - opened_, ended.time - opened_};
  if (range.first != range.end) writer_.add(range);
}

OperationId TraceBuilder::addOperation(const message::Issue& issue, Operation::Action action,
                                       std::span<const message::Qmd> qmds, bool isUntimed) {
  Operation operation{
      std::move(action), {}, issue.thread, issue.time - opened_, {}, isUntimed, graphOfThread_.contains(issue.thread)};
  operation.recordersPause = std::exchange(pause_, {});
  lastIssued_ = issue.time;
  if (issue.stream != Serial::none) operation.stream = definitions_.stream(issue.stream);
  for (const message::Qmd& qmd : qmds) {
    operation.qmds.emplace_back(qmd.bytes.begin(), qmd.bytes.begin() + std::min<size_t>(qmd.size, qmd.bytes.size()));
  }
  writer_.add(std::move(operation));
  if (operations_ % kOperationsBetweenTimestampSweeps == 0) collectTimestamps(kEndsPerRecord);
  return OperationId{operations_++};
}

Content TraceBuilder::takeTransfer(Serial transfer) {
  auto arrived = transfers_.extract(transfer);
  return arrived ? std::move(arrived.mapped()) : Content();
}

void TraceBuilder::collectTimestamps(size_t worthWriting) {
  if (channel_ != nullptr) timestamps_.collect(gpuEnds_, std::bind_front(&Channel::takeTimestamp, channel_));
  for (Completions* completions : {&gpuEnds_, &hostEnds_}) {
    if (completions->ends.size() < worthWriting) continue;
    writer_.add(*completions);
    completions->ends.clear();
  }
}

void TraceBuilder::flush() {
  collectTimestamps(1);
  writer_.flush();
}

// Counted, and written at the end: a trace that has no end is incomplete anyway.
void TraceBuilder::lose(std::string_view what, bool breaksReplay, uint64_t count) {
  if (count == 0) return;
  auto known = losses_.find(what);
  if (known == losses_.end()) known = losses_.emplace(what, Loss{std::string(what), 0, breaksReplay}).first;
  known->second.count += count;
}

std::vector<Loss> TraceBuilder::losses() const {
  std::vector<Loss> all;
  all.reserve(losses_.size());
  for (const auto& [what, loss] : losses_) all.push_back(loss);
  return all;
}

void TraceBuilder::finish(const std::optional<Topology>& topology) {
  collectTimestamps(1);
  for (const auto& [serial, range] : process_.openRanges) take(message::RangeEnded{serial, lastIssued_});
  lose("work was not seen to complete", false, timestamps_.stillExpected());
  lose("the host's side of a copy is missing", settings_.withData, awaitedCopies_.size());
  lose("what a launch exchanged with other GPUs is missing", settings_.withData, awaitedExchanges_.size());
  for (const std::string& name : definitions_.kernelsWithoutCode()) lose("the code of " + name + " is unknown", true);
  for (const Loss& loss : losses()) writer_.add(loss);
  if (topology) writer_.add(Device{profile_, *topology});
  writer_.finish();
}

}  // namespace gpurr::inline recorder
