#include <capnp/message.h>
#include <capnp/serialize.h>

#include "support/diagnostics.h"
#include "support/error.h"
#include "trace.capnp.h"
#include "traces/format/codec.h"
#include "traces/format/diagnostic_codec.h"
#include "traces/model/rule_text.h"

namespace gpurr::inline traces {
namespace {

// Thrown on meeting what a later gpurr wrote and this one cannot represent.
struct NotKnown : std::exception {};

void requireKnown(bool known) {
  if (!known) throw NotKnown();
}

template <class Ours, class Theirs>
Ours enumOf(Theirs value, Ours last) {
  requireKnown(static_cast<unsigned>(value) <= number(last));
  return static_cast<Ours>(value);
}

std::string stringOf(capnp::Text::Reader text) { return {text.begin(), text.size()}; }

Bytes copyOf(capnp::Data::Reader data) {
  const ByteView bytes = std::as_bytes(std::span(data.begin(), data.size()));
  return {bytes.begin(), bytes.end()};
}

template <class List, class Convert>
auto listOf(List list, Convert convert) {
  std::vector<decltype(convert(list[0]))> items;
  items.reserve(list.size());
  for (auto item : list) items.push_back(convert(item));
  return items;
}

template <class Id>
std::vector<Id> idsOf(capnp::List<uint16_t>::Reader list) {
  return listOf(list, [](uint16_t id) { return Id{id}; });
}

// Bounded, so that the sum or difference of two times cannot overflow.
Nanoseconds timeOf(int64_t base, int64_t difference = 0) {
  constexpr int64_t kLimit = int64_t{1} << 62;
  int64_t sum = 0;
  if (__builtin_add_overflow(base, difference, &sum) || sum >= kLimit || sum <= -kLimit) {
    throw badInput("a time is out of range");
  }
  return Nanoseconds(sum);
}

std::vector<Nanoseconds> runningSums(capnp::List<int64_t>::Reader differences, size_t expectedCount) {
  if (differences.size() != expectedCount) throw badInput("two lists that belong together differ in length");
  Nanoseconds sum{};
  return listOf(differences, [&](int64_t difference) { return sum = timeOf(sum.count(), difference); });
}

Dim3 decode(schema::Dim3::Reader in) { return {in.getX(), in.getY(), in.getZ()}; }
Extent decode(schema::Extent::Reader in) { return {in.getRowBytes(), in.getRows(), in.getSlices()}; }

Region decode(schema::Region::Reader in) {
  return {enumOf(in.getSpace(), Space::pageable), DeviceAddress{in.getAddress()}, in.getRowPitch(), in.getSlicePitch()};
}

Content decode(schema::Content::Reader in) {
  const capnp::Data::Reader hashes = in.getPieces();
  if (hashes.size() != divideUp(in.getSize(), kPieceBytes) * sizeof(Hash)) {
    throw badInput("{} bytes of hashes cannot describe {} bytes of content", hashes.size(), in.getSize());
  }
  Content content{in.getSize(), {}};
  for (size_t at = 0; at < hashes.size(); at += sizeof(Hash))
    content.pieces.push_back(loadUnaligned<Hash>(&hashes[at]));
  return content;
}

Origin decode(schema::Origin::Reader in) {
  return {enumOf(in.getKind(), Origin::Kind::dryRun),
          stringOf(in.getToolVersion()),
          listOf(in.getCommand(), stringOf),
          listOf(in.getEnvironment(), stringOf),
          stringOf(in.getWindow()),
          in.getHasData(),
          in.getCreatedUnixSeconds(),
          in.getJobSize() > 0 ? std::optional(JobRank{stringOf(in.getJob()), in.getRank(), in.getJobSize()})
                              : std::nullopt};
}

Device decode(schema::Device::Reader in) {
  Profile profile{stringOf(in.getName()), in.getMemoryBytes(), {}};
  for (const auto attribute : in.getAttributes())
    profile.attributes[Attribute{attribute.getId()}] = attribute.getValue();
  profile.validate();
  if (in.getMaskBitOfSm().size() == 0) return {profile, Topology::assumed(profile)};
  if (in.getMaskBitOfSm().size() != profile.smCount()) throw badInput("the topology does not match the GPU");
  return {profile, Topology(idsOf<MaskBit>(in.getMaskBitOfSm()), listOf(in.getGpcs(), idsOf<SmId>))};
}

Function decode(schema::Function::Reader in) {
  Function function{.name = stringOf(in.getName()), .cacheConfig = in.getCacheConfig()};
  if (in.getModule() != UINT32_MAX) function.module = ModuleId{in.getModule()};
  function.parameters = listOf(in.getParameters(), [](auto one) { return Parameter{one.getOffset(), one.getSize()}; });
  for (const auto one : in.getAttributes()) function.attributes[FunctionAttribute{one.getId()}] = one.getValue();
  return function;
}

Stream decode(schema::Stream::Reader in) {
  return {enumOf(in.getKind(), Stream::Kind::nonBlocking), in.getPriority(), in.getTenant(), in.getSmCount()};
}

Allocation decode(schema::Allocation::Reader in) {
  return {enumOf(in.getKind(), Allocation::Kind::mapped),
          {DeviceAddress{in.getAddress()}, in.getSize()},
          in.getAtWindowStart(),
          in.hasInitial() ? std::optional(decode(in.getInitial())) : std::nullopt,
          ModuleId{in.getModule()},
          stringOf(in.getSymbol()),
          in.getIsShared()};
}

Launch decode(schema::Launch::Reader in) {
  return {FunctionId{in.getFunction()},
          decode(in.getGrid()),
          decode(in.getBlock()),
          decode(in.getCluster()),
          in.getDynamicSharedBytes(),
          in.getCooperative(),
          copyOf(in.getArguments()),
          listOf(in.getAttributes(), [](auto one) { return Launch::Attribute{one.getId(), copyOf(one.getValue())}; }),
          timeOf(in.getBlockNs()),
          idsOf<SmId>(in.getAllowedSms())};
}

Copy decode(schema::Copy::Reader in) { return {decode(in.getTo()), decode(in.getFrom()), decode(in.getExtent())}; }

Fill decode(schema::Fill::Reader in) {
  return {decode(in.getTo()), decode(in.getExtent()), in.getValue(), in.getElementBytes()};
}

Check decode(schema::Check::Reader in) { return {AllocationId{in.getAllocation()}, decode(in.getExpected())}; }

Operation::Action actionOf(schema::Operation::Reader in) {
  using Which = schema::Operation::Which;
  switch (in.which()) {
    case Which::LAUNCH: return decode(in.getLaunch());
    case Which::COPY: return decode(in.getCopy());
    case Which::FILL: return decode(in.getFill());
    case Which::RECORD_EVENT: return RecordEvent{EventId{in.getRecordEvent()}};
    case Which::WAIT_FOR_EVENT: return WaitForEvent{EventId{in.getWaitForEvent()}};
    case Which::HOST_WAIT_FOR_STREAM: return HostWait{HostWait::For::stream};
    case Which::HOST_WAIT_FOR_EVENT: return HostWait{HostWait::For::event, EventId{in.getHostWaitForEvent()}};
    case Which::HOST_WAIT_FOR_DEVICE: return HostWait{HostWait::For::device};
    case Which::ALLOCATE: return Allocate{AllocationId{in.getAllocate()}};
    case Which::FREE: return Free{AllocationId{in.getFree()}};
    case Which::GRAPH_LAUNCH: return GraphLaunch{in.getGraphLaunch()};
    case Which::CHECK: return decode(in.getCheck());
    default: throw NotKnown();
  }
}

Operation decode(schema::Operation::Reader in) {
  return {actionOf(in),
          StreamId{in.getStream()},
          in.getThread(),
          timeOf(in.getIssueNs()),
          listOf(in.getQmds(), copyOf),
          in.getIsUntimed(),
          in.getIsGraphNode(),
          timeOf(in.getRecordersPauseNs())};
}

Verification::Counts decode(schema::Verification::Counts::Reader in) {
  return {in.getIdentical(), in.getDifferent(), in.getNondeterministic(), in.getClose(), in.getWithinSpread()};
}

Conditions decode(schema::Conditions::Reader in) {
  return {in.getSmClockMhz(),
          in.getMemoryClockMhz(),
          in.getThrottleReasons(),
          stringOf(in.getMechanism()),
          in.getIsPaced(),
          stringOf(in.getSharing()),
          stringOf(in.getDriverRelease()),
          timeOf(in.getIssueNs()),
          timeOf(in.getEmptyLaunchNs())};
}

Grant decode(schema::Grant::Reader in) {
  return {stringOf(in.getRule()),
          idsOf<SmId>(in.getAsked()),
          idsOf<SmId>(in.getGranted()),
          idsOf<SmId>(in.getSeen()),
          decodeSelector(in.getSelector()).value_or(WorkSelector()),
          stringOf(in.getPartition()),
          in.getMember()};
}

Notes notesOf(schema::Run::Reader in) {
  const auto typed = in.getDiagnostics();
  Notes notes;
  for (const auto text : in.getNotes()) {
    const auto index = static_cast<unsigned>(notes.size());
    std::optional<Diagnostic> note = index < typed.size() ? decodeDiagnostic(typed[index]) : std::nullopt;
    notes.push_back(note ? std::move(*note) : diagnostics::storedText(stringOf(text)));
  }
  return notes;
}

bool hasTypedRules(schema::Run::Reader in) {
  for (const auto grant : in.getGrants()) {
    if (!grant.hasSelector() || !decodeSelector(grant.getSelector())) return false;
  }
  return in.getGrants().size() > 0;
}

RunInfo decode(schema::Run::Reader in) {
  RunInfo run{.origin = enumOf(in.getBackend(), RunOrigin::borrowed),
              .driverVersion = in.getDriverVersion(),
              .partition = stringOf(in.getPartition()),
              .sms = idsOf<SmId>(in.getSms()),
              .notes = notesOf(in),
              .isCalibrated = in.getCalibrated(),
              .expectedError = in.getExpectedError(),
              .conditions = decode(in.getConditions()),
              .grants = listOf(in.getGrants(), [](auto grant) { return decode(grant); }),
              .placementPass = timeOf(in.getPlacementPassNs())};
  if (!hasTypedRules(in)) parseRuleText(run);
  if (const auto traits = in.getTraits(); in.hasTraits())
    run.statedTraits = {traits.getIsMeasured(), traits.getRepeatsExactly(), traits.getRanCode()};
  if (in.hasDevice()) run.device = decode(in.getDevice());
  if (in.hasMemory())
    run.memory = {decode(in.getMemory().getAllocations()), decode(in.getMemory().getDownloads()),
                  decode(in.getMemory().getGlobals()), in.getMemory().getUncheckedParts()};
  return run;
}

Times decode(schema::Times::Reader in) {
  const auto starts = in.getStartNs();
  const auto durations = in.getDurationNs();
  if (starts.size() != durations.size()) throw badInput("starts and durations differ in number");
  Times times{RunId{in.getRun()}, in.getRepetition(), OperationId{in.getFirstOperation()}, {}};
  times.intervals.resize(starts.size());
  Nanoseconds end{};
  for (unsigned index = 0; index < starts.size(); ++index) {
    if (durations[index] < 0) continue;
    const Nanoseconds start = timeOf(end.count(), starts[index]);
    end = timeOf(start.count(), durations[index]);
    times.intervals[index] = Interval{start, end};
  }
  return times;
}

Record decode(schema::Completions::Reader in) {
  if (const auto saving = in.getSaving(); in.hasSaving())
    return Saving{enumOf(saving.getWhen(), Saving::When::within), timeOf(saving.getLengthNs()), saving.getBytes()};
  const size_t count = in.getOperations().size();
  const auto operations = runningSums(in.getOperations(), count);
  const auto ends = runningSums(in.getEndNs(), count);
  Completions completions{enumOf(in.getClock(), Completions::Clock::host), {}};
  for (size_t index = 0; index < count; ++index) {
    completions.ends.emplace_back(static_cast<OperationId>(operations[index].count()), ends[index]);
  }
  return completions;
}

PlacementSlice decode(schema::Placement::Reader in) {
  return {RunId{in.getRun()},
          OperationId{in.getOperation()},
          in.getFirstBlock(),
          {idsOf<SmId>(in.getSms()), runningSums(in.getStartNs(), in.getSms().size())}};
}

Module decode(schema::Module::Reader in) {
  return {decode(in.getImage()), stringOf(in.getFile()), in.getRegisteredKernels(), in.getRegisteredVariables()};
}
Limit decode(schema::Limit::Reader in) { return {in.getId(), in.getValue()}; }
HostBytes decode(schema::HostBytes::Reader in) { return {OperationId{in.getOperation()}, decode(in.getBytes())}; }
Loss decode(schema::Loss::Reader in) { return {stringOf(in.getWhat()), in.getCount(), in.getBreaksReplay()}; }
ClockSample decode(schema::ClockSample::Reader in) { return {timeOf(in.getHostNs()), timeOf(in.getGpuNs())}; }

StandIn decode(schema::StandIn::Reader in) {
  const auto bufferOf = [](schema::StandIn::Buffer::Reader one) {
    return Exchange::Buffer{{DeviceAddress{one.getAddress()}, one.getSize()}, one.getPeer()};
  };
  return {OperationId{in.getOperation()},
          {enumOf(in.getKind(), Exchange::Kind::sendReceive),
           {in.getCommunicator(), in.getRank(), in.getSize()},
           in.getSequence(),
           listOf(in.getInputs(), bufferOf),
           listOf(in.getOutputs(), bufferOf)},
          timeOf(in.getTimeNs()),
          decode(in.getInput()),
          decode(in.getOutput())};
}

Texture decode(schema::Texture::Reader in) {
  return {in.getHandle(),
          copyOf(in.getResource()),
          copyOf(in.getSampling()),
          copyOf(in.getView()),
          copyOf(in.getArray()),
          decode(in.getTexels()),
          enumOf(in.getKind(), Texture::Kind::array),
          DeviceAddress{in.getAddress()},
          in.getLevels()};
}

Range decode(schema::Range::Reader in) {
  return {stringOf(in.getName()),
          stringOf(in.getDomain()),
          in.getThread() != UINT32_MAX ? std::optional(in.getThread()) : std::nullopt,
          OperationId{in.getFirstOperation()},
          OperationId{in.getEndOperation()},
          {timeOf(in.getStartNs()), timeOf(in.getEndNs())}};
}

ReplayedQmd decode(schema::ReplayedQmd::Reader in) {
  return {RunId{in.getRun()}, OperationId{in.getOperation()}, copyOf(in.getQmd())};
}

Record decode(schema::Record::Reader in) {
  using Which = schema::Record::Which;
  switch (in.which()) {
    case Which::ORIGIN: return decode(in.getOrigin());
    case Which::DEVICE: return decode(in.getDevice());
    case Which::MODULE: return decode(in.getModule());
    case Which::FUNCTION: return decode(in.getFunction());
    case Which::STREAM: return decode(in.getStream());
    case Which::ALLOCATION: return decode(in.getAllocation());
    case Which::LIMIT: return decode(in.getLimit());
    case Which::OPERATION: return decode(in.getOperation());
    case Which::HOST_BYTES: return decode(in.getHostBytes());
    case Which::TEXTURE: return decode(in.getTexture());
    case Which::STAND_IN: return decode(in.getStandIn());
    case Which::RANGE: return decode(in.getRange());
    case Which::REPLAYED_QMD: return decode(in.getReplayedQmd());
    case Which::LOSS: return decode(in.getLoss());
    case Which::RUN: return decode(in.getRun());
    case Which::TIMES: return decode(in.getTimes());
    case Which::COMPLETIONS: return decode(in.getCompletions());
    case Which::CLOCK_SAMPLE: return decode(in.getClockSample());
    case Which::PLACEMENT: return decode(in.getPlacement());
    default: throw NotKnown();
  }
}

}  // namespace

std::optional<Record> takeMessage(std::span<const uint64_t>& words) {
  try {
    const auto* first = reinterpret_cast<const capnp::word*>(words.data());
    const auto rest = kj::arrayPtr(first, words.size());
    // Many pointers may lead to the same bytes, so reading is limited. Decoding reads no field more than three times.
    const size_t size = std::min(rest.size(), capnp::expectedSizeInWordsFromPrefix(rest));
    capnp::FlatArrayMessageReader message(rest, {.traversalLimitInWords = 4 * size});
    words = words.subspan(message.getEnd() - first);
    return decode(message.getRoot<schema::Record>());
  } catch (const NotKnown&) {
    return std::nullopt;
  } catch (const kj::Exception& exception) {
    throw badInput("a record is malformed ({})", exception.getDescription().cStr());
  }
}

}  // namespace gpurr::inline traces
