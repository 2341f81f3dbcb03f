#include <capnp/message.h>
#include <capnp/serialize.h>

#include <array>
#include <utility>

#include "trace.capnp.h"
#include "traces/format/codec.h"
#include "traces/format/diagnostic_codec.h"

namespace gpurr::inline traces {
namespace {

capnp::Data::Reader dataOf(ByteView bytes) { return {reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size()}; }
capnp::Text::Reader textOf(const std::string& text) { return {text.c_str(), text.size()}; }

template <class Items>
unsigned countOf(const Items& items) {
  return static_cast<unsigned>(items.size());
}

template <class List, class Items, class Convert>
void setEach(List out, const Items& items, Convert convert) {
  unsigned index = 0;
  for (const auto& item : items) out.set(index++, convert(item));
}

template <class List, class Ids>
void setNumbers(List out, const Ids& ids) {
  setEach(out, ids, [](auto id) { return number(id); });
}

template <class Items, class Value>
void setDifferences(capnp::List<int64_t>::Builder out, const Items& items, Value value) {
  int64_t previous = 0;
  setEach(out, items, [&](const auto& item) {
    const int64_t before = std::exchange(previous, value(item));
    return previous - before;
  });
}

template <class List, class Attributes>
void setAttributes(List out, const Attributes& attributes) {
  unsigned index = 0;
  for (const auto& [id, value] : attributes) {
    out[index].setId(number(id));
    out[index++].setValue(value);
  }
}

void setBuffers(capnp::List<schema::StandIn::Buffer>::Builder out, const std::vector<Exchange::Buffer>& buffers) {
  for (unsigned index = 0; index < out.size(); ++index) {
    out[index].setAddress(number(buffers[index].range.start));
    out[index].setSize(buffers[index].range.size);
    out[index].setPeer(buffers[index].peer);
  }
}

void encode(schema::Dim3::Builder out, Dim3 dim) {
  out.setX(dim.x);
  out.setY(dim.y);
  out.setZ(dim.z);
}

void encode(schema::Content::Builder out, const Content& content) {
  out.setSize(content.size);
  out.setPieces(dataOf(std::as_bytes(std::span(content.pieces))));
}

void encode(schema::Region::Builder out, const Region& region) {
  out.setSpace(static_cast<schema::Region::Space>(region.space));
  out.setAddress(number(region.address));
  out.setRowPitch(region.rowPitch);
  out.setSlicePitch(region.slicePitch);
}

void encode(schema::Extent::Builder out, const Extent& extent) {
  out.setRowBytes(extent.rowBytes);
  out.setRows(extent.rows);
  out.setSlices(extent.slices);
}

void encode(schema::Device::Builder out, const Device& device) {
  out.setName(textOf(device.profile.name));
  out.setMemoryBytes(device.profile.memoryBytes);
  setAttributes(out.initAttributes(countOf(device.profile.attributes)), device.profile.attributes);
  const Topology& topology = device.topology;
  if (!topology.measured()) return;
  auto bits = out.initMaskBitOfSm(topology.smCount());
  for (uint16_t sm = 0; sm < topology.smCount(); ++sm) bits.set(sm, number(topology.maskBitOf(SmId{sm})));
  auto gpcs = out.initGpcs(countOf(topology.gpcs()));
  for (unsigned gpc = 0; gpc < gpcs.size(); ++gpc) {
    setNumbers(gpcs.init(gpc, countOf(topology.gpcs()[gpc])), topology.gpcs()[gpc]);
  }
}

void encode(schema::Verification::Counts::Builder out, const Verification::Counts& counts) {
  out.setIdentical(counts.identical);
  out.setDifferent(counts.different);
  out.setNondeterministic(counts.nondeterministic);
  out.setClose(counts.close);
  out.setWithinSpread(counts.withinSpread);
}

void encode(schema::Conditions::Builder out, const Conditions& conditions) {
  out.setSmClockMhz(conditions.smClockMhz);
  out.setMemoryClockMhz(conditions.memoryClockMhz);
  out.setThrottleReasons(conditions.throttleReasons);
  out.setMechanism(textOf(conditions.mechanism));
  out.setIsPaced(conditions.isPaced);
  out.setSharing(textOf(conditions.sharing));
  out.setDriverRelease(textOf(conditions.driverRelease));
  out.setIssueNs(conditions.issueTime.count());
  out.setEmptyLaunchNs(conditions.emptyLaunch.count());
}

void encode(schema::Grant::Builder out, const Grant& grant, bool isRuleKnown) {
  out.setRule(textOf(grant.rule));
  setNumbers(out.initAsked(countOf(grant.asked)), grant.asked);
  setNumbers(out.initGranted(countOf(grant.granted)), grant.granted);
  setNumbers(out.initSeen(countOf(grant.seen)), grant.seen);
  if (!isRuleKnown) return;
  encodeSelector(out.initSelector(), grant.selector);
  out.setPartition(textOf(grant.partition));
  out.setMember(grant.member);
}

void encode(schema::Run::Traits::Builder out, RunTraits traits) {
  out.setIsMeasured(traits.isMeasured);
  out.setRepeatsExactly(traits.repeatsExactly);
  out.setRanCode(traits.ranCode);
}

struct ActionEncoder {
  schema::Operation::Builder operation;

  void operator()(const Launch& launch) {
    auto out = operation.initLaunch();
    out.setFunction(number(launch.function));
    encode(out.initGrid(), launch.grid);
    encode(out.initBlock(), launch.block);
    if (launch.cluster != Dim3{}) encode(out.initCluster(), launch.cluster);
    out.setDynamicSharedBytes(launch.dynamicSharedBytes);
    out.setCooperative(launch.cooperative);
    out.setBlockNs(launch.blockTime.count());
    if (!launch.allowedSms.empty()) setNumbers(out.initAllowedSms(countOf(launch.allowedSms)), launch.allowedSms);
    out.setArguments(dataOf(launch.arguments));
    auto attributes = out.initAttributes(countOf(launch.attributes));
    for (unsigned index = 0; index < attributes.size(); ++index) {
      attributes[index].setId(launch.attributes[index].id);
      attributes[index].setValue(dataOf(launch.attributes[index].value));
    }
  }
  void operator()(const Copy& copy) {
    auto out = operation.initCopy();
    encode(out.initTo(), copy.to);
    encode(out.initFrom(), copy.from);
    encode(out.initExtent(), copy.extent);
  }
  void operator()(const Fill& fill) {
    auto out = operation.initFill();
    encode(out.initTo(), fill.to);
    encode(out.initExtent(), fill.extent);
    out.setValue(fill.value);
    out.setElementBytes(fill.elementBytes);
  }
  void operator()(const RecordEvent& record) { operation.setRecordEvent(number(record.event)); }
  void operator()(const WaitForEvent& wait) { operation.setWaitForEvent(number(wait.event)); }
  void operator()(const HostWait& wait) {
    switch (wait.target) {
      case HostWait::For::stream: operation.setHostWaitForStream(); break;
      case HostWait::For::event: operation.setHostWaitForEvent(number(wait.event)); break;
      case HostWait::For::device: operation.setHostWaitForDevice(); break;
    }
  }
  void operator()(const Allocate& allocate) { operation.setAllocate(number(allocate.allocation)); }
  void operator()(const Free& free) { operation.setFree(number(free.allocation)); }
  void operator()(const GraphLaunch& launch) { operation.setGraphLaunch(launch.graph); }
  void operator()(const Check& check) {
    auto out = operation.initCheck();
    out.setAllocation(number(check.allocation));
    encode(out.initExpected(), check.expected);
  }
};

struct RecordEncoder {
  schema::Record::Builder record;

  void operator()(const Origin& origin) {
    auto out = record.initOrigin();
    out.setKind(static_cast<schema::Origin::Kind>(origin.kind));
    out.setToolVersion(textOf(origin.toolVersion));
    setEach(out.initCommand(countOf(origin.command)), origin.command, textOf);
    setEach(out.initEnvironment(countOf(origin.environment)), origin.environment, textOf);
    out.setWindow(textOf(origin.window));
    out.setHasData(origin.hasData);
    out.setCreatedUnixSeconds(origin.createdUnixSeconds);
    if (!origin.rank) return;
    out.setJob(textOf(origin.rank->job));
    out.setRank(origin.rank->rank);
    out.setJobSize(origin.rank->size);
  }
  void operator()(const Device& device) { encode(record.initDevice(), device); }
  void operator()(const Module& module) {
    auto out = record.initModule();
    encode(out.initImage(), module.image);
    out.setFile(textOf(module.file));
    out.setRegisteredKernels(module.registeredKernels);
    out.setRegisteredVariables(module.registeredVariables);
  }
  void operator()(const Function& function) {
    auto out = record.initFunction();
    if (function.module) out.setModule(number(*function.module));
    out.setName(textOf(function.name));
    auto parameters = out.initParameters(countOf(function.parameters));
    for (unsigned index = 0; index < parameters.size(); ++index) {
      parameters[index].setOffset(function.parameters[index].offset);
      parameters[index].setSize(function.parameters[index].size);
    }
    setAttributes(out.initAttributes(countOf(function.attributes)), function.attributes);
    out.setCacheConfig(function.cacheConfig);
  }
  void operator()(const Stream& stream) {
    auto out = record.initStream();
    out.setKind(static_cast<schema::Stream::Kind>(stream.kind));
    out.setPriority(stream.priority);
    out.setTenant(stream.tenant);
    out.setSmCount(stream.smCount);
  }
  void operator()(const Allocation& allocation) {
    auto out = record.initAllocation();
    out.setKind(static_cast<schema::Allocation::Kind>(allocation.kind));
    out.setAddress(number(allocation.range.start));
    out.setSize(allocation.range.size);
    out.setAtWindowStart(allocation.atWindowStart);
    if (allocation.initial) encode(out.initInitial(), *allocation.initial);
    out.setModule(number(allocation.module));
    out.setSymbol(textOf(allocation.symbol));
    out.setIsShared(allocation.isShared);
  }
  void operator()(const Limit& limit) {
    auto out = record.initLimit();
    out.setId(limit.id);
    out.setValue(limit.value);
  }
  void operator()(const Operation& operation) {
    auto out = record.initOperation();
    out.setStream(number(operation.stream));
    out.setThread(operation.thread);
    out.setIsUntimed(operation.isUntimed);
    out.setIsGraphNode(operation.isGraphNode);
    out.setRecordersPauseNs(operation.recordersPause.count());
    out.setIssueNs(operation.issued.count());
    setEach(out.initQmds(countOf(operation.qmds)), operation.qmds, dataOf);
    std::visit(ActionEncoder{out}, operation.action);
  }
  void operator()(const HostBytes& hostBytes) {
    auto out = record.initHostBytes();
    out.setOperation(number(hostBytes.operation));
    encode(out.initBytes(), hostBytes.bytes);
  }
  void operator()(const StandIn& standIn) {
    const Exchange& exchange = standIn.exchange;
    auto out = record.initStandIn();
    out.setOperation(number(standIn.operation));
    out.setKind(static_cast<schema::StandIn::Kind>(exchange.kind));
    out.setCommunicator(exchange.communicator.id);
    out.setRank(exchange.communicator.rank);
    out.setSize(exchange.communicator.size);
    out.setSequence(exchange.sequence);
    out.setTimeNs(standIn.time.count());
    setBuffers(out.initInputs(countOf(exchange.inputs)), exchange.inputs);
    setBuffers(out.initOutputs(countOf(exchange.outputs)), exchange.outputs);
    encode(out.initInput(), standIn.input);
    encode(out.initOutput(), standIn.output);
  }
  void operator()(const Texture& texture) {
    auto out = record.initTexture();
    out.setHandle(texture.handle);
    out.setResource(dataOf(texture.resource));
    out.setSampling(dataOf(texture.sampling));
    out.setView(dataOf(texture.view));
    out.setArray(dataOf(texture.array));
    encode(out.initTexels(), texture.texels);
    out.setKind(static_cast<schema::Texture::Kind>(texture.kind));
    out.setAddress(number(texture.address));
    out.setLevels(texture.levels);
  }
  void operator()(const Range& range) {
    auto out = record.initRange();
    out.setName(textOf(range.name));
    out.setDomain(textOf(range.domain));
    out.setThread(range.thread.value_or(UINT32_MAX));
    out.setFirstOperation(number(range.first));
    out.setEndOperation(number(range.end));
    out.setStartNs(range.time.start.count());
    out.setEndNs(range.time.end.count());
  }
  void operator()(const ReplayedQmd& replayed) {
    auto out = record.initReplayedQmd();
    out.setRun(number(replayed.run));
    out.setOperation(number(replayed.operation));
    out.setQmd(dataOf(replayed.qmd));
  }
  void operator()(const Loss& loss) {
    auto out = record.initLoss();
    out.setWhat(textOf(loss.what));
    out.setCount(loss.count);
    out.setBreaksReplay(loss.breaksReplay);
  }
  void operator()(const RunInfo& run) {
    auto out = record.initRun();
    out.setBackend(static_cast<schema::Run::Backend>(run.origin));
    if (run.device) encode(out.initDevice(), *run.device);
    out.setDriverVersion(run.driverVersion);
    out.setPartition(textOf(run.partition));
    setNumbers(out.initSms(countOf(run.sms)), run.sms);
    if (run.memory) {
      auto memory = out.initMemory();
      encode(memory.initAllocations(), run.memory->allocations);
      encode(memory.initGlobals(), run.memory->globals);
      encode(memory.initDownloads(), run.memory->downloads);
      memory.setUncheckedParts(run.memory->uncheckedParts);
    }
    setEach(out.initNotes(countOf(run.notes)), textsOf(run.notes), textOf);
    auto notes = out.initDiagnostics(countOf(run.notes));
    for (unsigned index = 0; index < notes.size(); ++index) encodeDiagnostic(notes[index], run.notes[index]);
    if (run.statedTraits) encode(out.initTraits(), *run.statedTraits);
    out.setCalibrated(run.isCalibrated);
    out.setExpectedError(run.expectedError);
    encode(out.initConditions(), run.conditions);
    auto grants = out.initGrants(countOf(run.grants));
    for (unsigned index = 0; index < grants.size(); ++index)
      encode(grants[index], run.grants[index], run.areRulesKnown);
    out.setPlacementPassNs(run.placementPass.count());
  }
  void operator()(const Times& times) {
    auto out = record.initTimes();
    out.setRun(number(times.run));
    out.setRepetition(times.repetition);
    out.setFirstOperation(number(times.first));
    Nanoseconds previousEnd{};
    setEach(out.initStartNs(countOf(times.intervals)), times.intervals, [&](const auto& interval) {
      return interval ? (interval->start - std::exchange(previousEnd, interval->end)).count() : 0;
    });
    setEach(out.initDurationNs(countOf(times.intervals)), times.intervals,
            [](const auto& interval) { return interval ? interval->duration().count() : -1; });
  }
  void operator()(const Completions& completions) {
    auto out = record.initCompletions();
    out.setClock(static_cast<schema::Completions::Clock>(completions.clock));
    const auto& ends = completions.ends;
    setDifferences(out.initOperations(countOf(ends)), ends, [](const auto& end) { return number(end.first); });
    setDifferences(out.initEndNs(countOf(ends)), ends, [](const auto& end) { return end.second.count(); });
  }
  void operator()(const Saving& saving) {
    auto out = record.initCompletions().initSaving();
    out.setWhen(static_cast<schema::Saving::When>(saving.when));
    out.setLengthNs(saving.length.count());
    out.setBytes(saving.bytes);
  }
  void operator()(const ClockSample& sample) {
    auto out = record.initClockSample();
    out.setHostNs(sample.host.count());
    out.setGpuNs(sample.gpu.count());
  }
  void operator()(const PlacementSlice& slice) {
    auto out = record.initPlacement();
    out.setRun(number(slice.run));
    out.setOperation(number(slice.operation));
    out.setFirstBlock(slice.firstBlock);
    setNumbers(out.initSms(countOf(slice.blocks.sms)), slice.blocks.sms);
    setDifferences(out.initStartNs(countOf(slice.blocks.starts)), slice.blocks.starts,
                   [](Nanoseconds start) { return start.count(); });
  }
};

}  // namespace

void appendMessage(Words& words, const Record& record) {
  // Holds most launches without touching the heap. The builder leaves it zeroed, as it must find it.
  thread_local std::array<capnp::word, 1024> scratch{};
  capnp::MallocMessageBuilder message(kj::arrayPtr(scratch.data(), scratch.size()));
  std::visit(RecordEncoder{message.initRoot<schema::Record>()}, record);

  const size_t size = capnp::computeSerializedSizeInWords(message);
  words.resize(words.size() + size);
  auto* room = reinterpret_cast<kj::byte*>(&words[words.size() - size]);
  kj::ArrayOutputStream out(kj::arrayPtr(room, size * sizeof(uint64_t)));
  capnp::writeMessage(out, message);
}

}  // namespace gpurr::inline traces
