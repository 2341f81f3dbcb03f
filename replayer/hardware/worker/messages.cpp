#include "replayer/hardware/worker/messages.h"

#include <capnp/message.h>
#include <capnp/serialize.h>
#include <sys/socket.h>

#include "replayer/fault.h"
#include "traces/format/diagnostic_codec.h"
#include "traces/format/run_records.h"
#include "worker.capnp.h"

namespace gpurr::inline replayer::worker {
namespace {

namespace wire = worker_schema;
using Cause = wire::Failure::Cause;

// Cap'n Proto's own stream would raise SIGPIPE in the caller if the worker has died.
class SocketOutput : public kj::OutputStream {
 public:
  explicit SocketOutput(const File& socket) : socket_(socket) {}

  void write(const void* buffer, size_t size) override {
    for (ByteView rest(static_cast<const std::byte*>(buffer), size); isOpen_ && !rest.empty();) {
      const ssize_t sent = send(socket_.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent >= 0) rest = rest.subspan(sent);
      isOpen_ = sent >= 0 || errno == EINTR;
    }
  }
  bool isOpen() const { return isOpen_; }

 private:
  const File& socket_;
  bool isOpen_ = true;
};

template <class Root, class Fill>
bool sendMessage(const File& socket, const Fill& fill) {
  capnp::MallocMessageBuilder message;
  fill(message.initRoot<Root>());
  SocketOutput out(socket);
  capnp::writeMessage(out, message);
  return out.isOpen();
}

template <class Root, class Decode>
auto receiveMessage(const File& socket, const Decode& decode)
    -> std::optional<decltype(decode(typename Root::Reader()))> {
  try {
    capnp::StreamFdMessageReader message(socket.descriptor(), {.traversalLimitInWords = uint64_t{1} << 40});
    return decode(message.getRoot<Root>());
  } catch (const kj::Exception& /*the stream has ended*/) {
    return std::nullopt;
  }
}

unsigned countOf(const auto& items) { return static_cast<unsigned>(items.size()); }
std::string stringOf(capnp::Text::Reader text) { return {text.begin(), text.size()}; }
capnp::Text::Reader readerOf(const std::string& text) { return {text.c_str(), text.size()}; }
capnp::Data::Reader readerOf(ByteView bytes) { return {reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size()}; }

template <class T>
kj::ArrayPtr<const T> arrayOf(const std::vector<T>& values) {
  return {values.data(), values.size()};
}

template <class T>
std::vector<T> vectorOf(typename capnp::List<T>::Reader list) {
  std::vector<T> values(list.size());
  for (unsigned index = 0; index < list.size(); ++index) values[index] = list[index];
  return values;
}

void encode(wire::Load::Member::Builder out, const Member& member, const Load::Source& source) {
  const Selection& launches = member.launches;
  out.setIsMovable(member.isMovable);
  out.setName(readerOf(source.name));
  out.setFirstTimed(launches.timed.first);
  out.setLastTimed(launches.timed.last);
  out.setSkipped(arrayOf(launches.skipped));
  out.setBlobOffsets(arrayOf(source.blobOffsets));
  auto blobs = out.initBlobsInMemory(countOf(source.blobsInMemory));
  for (unsigned index = 0; index < blobs.size(); ++index) blobs.set(index, readerOf(source.blobsInMemory[index]));
}

void encode(wire::Load::Builder out, const Load& load) {
  const auto& [job, sources, options] = load;
  auto members = out.initMembers(countOf(sources));
  for (unsigned index = 0; index < members.size(); ++index) encode(members[index], job.members[index], sources[index]);
  out.setProtocol(number(job.protocol));
  out.setKeepsPlacement(job.keepsPlacement);
  out.setWidens(job.widens);
  auto tolerances = out.initTolerances(countOf(job.tolerances));
  for (unsigned index = 0; index < tolerances.size(); ++index) {
    tolerances[index].setType(number(job.tolerances[index].type));
    tolerances[index].setBound(job.tolerances[index].bound);
  }
  out.setRepetitions(options.repetitions.value_or(0));
  out.setMechanism(number(options.mechanism.value_or(Mechanism::qmd)));
  out.setWithQmds(options.withQmds);
  out.setSearchesForNondeterminism(options.searchesForNondeterminism);
}

Load decode(wire::Load::Reader in) {
  Load load{.job = {.protocol = static_cast<Protocol>(in.getProtocol()),
                    .keepsPlacement = in.getKeepsPlacement(),
                    .widens = in.getWidens()},
            .options = {.repetitions = in.getRepetitions() > 0 ? std::optional(in.getRepetitions()) : std::nullopt,
                        .mechanism = static_cast<Mechanism>(in.getMechanism()),
                        .withQmds = in.getWithQmds(),
                        .searchesForNondeterminism = in.getSearchesForNondeterminism()}};
  for (const auto member : in.getMembers()) {
    load.job.members.push_back(
        {nullptr,
         {{member.getFirstTimed(), member.getLastTimed()}, vectorOf<int64_t>(member.getSkipped())},
         member.getIsMovable()});
    load.sources.push_back({stringOf(member.getName()), vectorOf<uint64_t>(member.getBlobOffsets())});
    for (const auto blob : member.getBlobsInMemory()) {
      const ByteView bytes = std::as_bytes(std::span(blob.begin(), blob.size()));
      load.sources.back().blobsInMemory.emplace_back(bytes.begin(), bytes.end());
    }
  }
  for (const auto tolerance : in.getTolerances())
    load.job.tolerances.push_back({static_cast<Tolerance::Type>(tolerance.getType()), tolerance.getBound()});
  return load;
}

void encode(wire::Setting::Builder out, const Setting& setting) {
  auto byMember = out.initRules(countOf(setting.byMember));
  for (unsigned member = 0; member < byMember.size(); ++member) {
    const auto& rules = setting.byMember[member].rules();
    auto list = byMember.init(member, countOf(rules));
    for (unsigned index = 0; index < list.size(); ++index) {
      encodeSelector(list[index].initSelector(), rules[index].selector);
      list[index].setPartition(readerOf(rules[index].partition.spelling()));
    }
  }
  auto priorities = out.initPriorities(countOf(setting.priorities));
  for (unsigned member = 0; member < priorities.size(); ++member)
    priorities.set(member, number(setting.priorities[member]));
  out.setPace(number(setting.pace));
  out.setStandInScale(setting.standInScale);
}

Setting decode(wire::Setting::Reader in) {
  Setting setting{.pace = static_cast<Pace>(in.getPace()), .standInScale = in.getStandInScale()};
  for (const auto list : in.getRules()) {
    PartitionRules& rules = setting.byMember.emplace_back();
    // Backwards, since the rule that is added last wins.
    for (unsigned index = list.size(); index-- > 0;)
      rules.add(
          {decodeSelector(list[index].getSelector()).value(), PartitionSpec(stringOf(list[index].getPartition()))});
  }
  for (const uint8_t priority : in.getPriorities()) setting.priorities.push_back(static_cast<Priority>(priority));
  return setting;
}

void encode(capnp::List<wire::Piece>::Builder out, const std::vector<MemoryPiece>& pieces) {
  for (unsigned index = 0; index < out.size(); ++index) {
    out[index].setAllocation(number(pieces[index].id.allocation));
    out[index].setIndex(pieces[index].id.index);
    out[index].setChecksum(pieces[index].checksum);
    if (!pieces[index].bytes.empty()) out[index].setBytes(readerOf(pieces[index].bytes));
  }
}

std::vector<MemoryPiece> decode(capnp::List<wire::Piece>::Reader in) {
  std::vector<MemoryPiece> pieces;
  for (const auto piece : in) {
    const ByteView bytes = std::as_bytes(std::span(piece.getBytes().begin(), piece.getBytes().size()));
    pieces.push_back(
        {{AllocationId{piece.getAllocation()}, piece.getIndex()}, piece.getChecksum(), {bytes.begin(), bytes.end()}});
  }
  return pieces;
}

void encode(wire::Step::Builder out, const StepRequest& step) {
  out.setKind(number(step.kind));
  out.setOperation(number(step.operation));
  out.setMember(step.member);
  out.setSetting(step.setting);
  out.setWithBytes(step.withBytes);
  encode(out.initPieces(countOf(step.pieces)), step.pieces);
}

StepRequest decode(wire::Step::Reader in) {
  return {static_cast<StepRequest::Kind>(in.getKind()),
          OperationId{in.getOperation()},
          in.getMember(),
          in.getSetting(),
          in.getWithBytes(),
          decode(in.getPieces())};
}

void encode(wire::Stepped::Builder out, const StepReply& stepped) {
  encode(out.initPieces(countOf(stepped.pieces)), stepped.pieces);
  out.setUnlikeRecording(stepped.unlikeRecording);
}

Request decode(wire::Request::Reader in) {
  switch (in.which()) {
    case wire::Request::DISCOVER: return Discover();
    case wire::Request::LOAD: return decode(in.getLoad());
    case wire::Request::RUN: return RunPrepared{in.getRun().getSetting(), in.getRun().getStepsThrough()};
    case wire::Request::STEP: return decode(in.getStep());
    case wire::Request::PREPARE: break;
  }
  Prepare prepare;
  for (const auto setting : in.getPrepare()) prepare.settings.push_back(decode(setting));
  return prepare;
}

void encode(wire::Discovery::Builder out, const Discovery& found) {
  Words device;
  appendMessage(device, found.device);
  out.setDevice(arrayOf(device));
  out.setDriverVersion(found.driverVersion);
  out.setUuid(readerOf(bytesOf(found.uuid)));
  out.setSharing(readerOf(found.sharing));
  out.setHasTimestamps(found.hasTimestamps);
  out.setQmdLayout(readerOf(found.qmdLayout));
  out.setWhyNoPartitions(readerOf(found.whyNoPartitions));
}

Discovery decode(wire::Discovery::Reader in) {
  const Words device = vectorOf<uint64_t>(in.getDevice());
  std::span<const uint64_t> unread = device;
  return {.device = std::get<Device>(takeMessage(unread).value()),
          .driverVersion = in.getDriverVersion(),
          .uuid = loadUnaligned<DeviceUuid>(in.getUuid().begin()),
          .sharing = stringOf(in.getSharing()),
          .hasTimestamps = in.getHasTimestamps(),
          .qmdLayout = stringOf(in.getQmdLayout()),
          .whyNoPartitions = stringOf(in.getWhyNoPartitions())};
}

void encode(wire::Fault::Builder out, const Fault& fault) {
  out.setTrace(readerOf(fault.trace));
  out.setError(readerOf(fault.error));
  auto suspects = out.initSuspects(countOf(fault.suspects));
  for (unsigned index = 0; index < suspects.size(); ++index) {
    suspects[index].setLaunch(fault.suspects[index].launch);
    suspects[index].setKernel(readerOf(fault.suspects[index].kernel));
  }
}

Fault decode(wire::Fault::Reader in) {
  Fault fault{stringOf(in.getTrace()), stringOf(in.getError())};
  for (const auto suspect : in.getSuspects())
    fault.suspects.push_back({suspect.getLaunch(), stringOf(suspect.getKernel())});
  return fault;
}

[[noreturn]] void raise(wire::Failure::Reader in) {
  if (in.hasFault()) throw KernelFault(decode(in.getFault()));
  const Phrase message = decodePhrase(in.getMessage()).value();
  if (in.getCause() == Cause::ADDRESS_TAKEN) throw AddressTaken(message);
  if (in.getCause() == Cause::MASKS_UNAVAILABLE) throw MasksUnavailable(message);
  throw Error(static_cast<ErrorKind>(in.getKind()), message, decodePhrase(in.getRemedy()).value());
}

Reply decode(wire::Reply::Reader in) {
  switch (in.which()) {
    case wire::Reply::FAILURE: raise(in.getFailure());
    case wire::Reply::FOUND: return Found{decode(in.getFound())};
    case wire::Reply::PREPARED: return Prepared();
    case wire::Reply::STEPPED:
      return StepReply{decode(in.getStepped().getPieces()), in.getStepped().getUnlikeRecording()};
    case wire::Reply::RAN: break;
  }
  Ran ran;
  const auto runs = in.getRan();
  for (unsigned index = 0; index < runs.size(); index += 2)
    ran.byMember.push_back(
        {unpackRun(vectorOf<uint64_t>(runs[index])), unpackRun(vectorOf<uint64_t>(runs[index + 1]))});
  return ran;
}

}  // namespace

bool sendRequest(const File& socket, const Request& request) {
  return sendMessage<wire::Request>(socket, [&](wire::Request::Builder out) {
    std::visit(Overloaded{[&](Discover) { out.setDiscover(); }, [&](const Load& load) { encode(out.initLoad(), load); },
                          [&](const Prepare& prepare) {
                            auto list = out.initPrepare(countOf(prepare.settings));
                            for (unsigned index = 0; index < list.size(); ++index)
                              encode(list[index], prepare.settings[index]);
                          },
                          [&](const StepRequest& step) { encode(out.initStep(), step); },
                          [&](RunPrepared run) {
                            out.initRun().setSetting(run.index);
                            out.getRun().setStepsThrough(run.stepsThrough);
                          }},
               request);
  });
}

std::optional<Request> receiveRequest(const File& socket) {
  return receiveMessage<wire::Request>(socket, [](wire::Request::Reader in) { return decode(in); });
}

bool sendReply(const File& socket, const Reply& reply) {
  return sendMessage<wire::Reply>(socket, [&](wire::Reply::Builder out) {
    std::visit(Overloaded{[&](const Found& found) { encode(out.initFound(), found.discovery); },
                          [&](Prepared) { out.setPrepared(); },
                          [&](const StepReply& stepped) { encode(out.initStepped(), stepped); },
                          [&](const Ran& ran) {
                            auto runs = out.initRan(2 * countOf(ran.byMember));
                            unsigned index = 0;
                            for (const auto& [alone, together] : ran.byMember) {
                              for (const Run* run : {&alone, &together}) {
                                const Words words = packRun(*run);
                                auto list = runs.init(index++, countOf(words));
                                for (unsigned word = 0; word < list.size(); ++word) list.set(word, words[word]);
                              }
                            }
                          }},
               reply);
  });
}

bool sendFailure(const File& socket, const Error& error) {
  return sendMessage<wire::Reply>(socket, [&](wire::Reply::Builder reply) {
    auto out = reply.initFailure();
    out.setKind(number(error.kind()));
    if (dynamic_cast<const AddressTaken*>(&error) != nullptr) out.setCause(Cause::ADDRESS_TAKEN);
    if (dynamic_cast<const MasksUnavailable*>(&error) != nullptr) out.setCause(Cause::MASKS_UNAVAILABLE);
    if (const auto* faulted = dynamic_cast<const KernelFault*>(&error)) encode(out.initFault(), faulted->fault());
    encodePhrase(out.initMessage(countOf(error.message().pieces())), error.message());
    encodePhrase(out.initRemedy(countOf(error.remedy().pieces())), error.remedy());
  });
}

std::optional<Reply> receiveReply(const File& socket) {
  return receiveMessage<wire::Reply>(socket, [](wire::Reply::Reader in) { return decode(in); });
}

}  // namespace gpurr::inline replayer::worker
