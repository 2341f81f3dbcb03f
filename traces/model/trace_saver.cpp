#include "traces/model/trace_saver.h"

#include "support/error.h"

namespace gpurr::inline traces {

TraceSaver::TraceSaver(const Trace& source, Data data, File file)
    : source_(source), data_(data), hasData_(source.origin.hasData && data != Data::drop), writer_(std::move(file)) {}

void TraceSaver::add(Record& record) {
  if (!prepare(record)) return;
  try {
    validator_.admit(record);
  } catch (const Error& error) {
    throw error.within(format("the trace that was made from {} cannot be saved", source_.name));
  }
  writer_.add(record);
}

void TraceSaver::finish() {
  for (const Loss& loss : source_.gaps.losses) writer_.add(loss);
  if (source_.gaps.damage) writer_.add(Loss{"made from a trace that was not whole: " + *source_.gaps.damage});
  writer_.finish();
}

// Without data, hashes of memory go too, since the hash of a few bytes gives the bytes away.
bool TraceSaver::prepare(Record& record) {
  bool isKept = true;
  std::visit(
      Overloaded{
          [&](Origin& origin) { origin.hasData = hasData_; },
          [&](Module& module) { copy(module.image, TraceWriter::Material::code); },
          [&](Texture& texture) {
            if (!hasData_) texture.texels = {};
            copy(texture.texels);
          },
          [&](Allocation& allocation) {
            if (!hasData_) allocation.initial.reset();
            if (allocation.initial) copy(*allocation.initial);
          },
          [&](Operation& operation) { prepare(operation); },
          [&](HostBytes& host) {
            isKept = hasData_;
            if (isUpload_[number(host.operation)]) return copy(host.bytes);
            copyResult(host.bytes);
          },
          [&](StandIn& standIn) {
            if (!hasData_) standIn.input = standIn.output = {};
            copy(standIn.output);
            copyResult(standIn.input);
          },
          [&](Times& times) {
            if (data_ != Data::refer) return;
            const RunOrigin origin = source_.runs[number(times.run)].info.origin;
            isKept = origin == RunOrigin::recording || origin == RunOrigin::borrowed;
          },
          [&](OneOf<Completions, ClockSample, PlacementSlice, ReplayedQmd> auto&) { isKept = data_ != Data::refer; },
          [](OneOf<RunInfo, Device, Function, Stream, Limit, Range, Loss, Saving> auto&) {},
      },
      record);
  return isKept;
}

void TraceSaver::prepare(Operation& operation) {
  if (const auto* transfer = operation.as<Copy>(); transfer != nullptr && transfer->isUpload())
    isUpload_.set(operations_, true);
  ++operations_;
  if (const auto* check = operation.as<Check>()) {
    copyResult(check->expected);
    if (!hasData_) operation.action = HostWait{HostWait::For::device};
  }
}

void TraceSaver::copy(const Content& content, TraceWriter::Material material) {
  if (!hasData_ || data_ != Data::keep) return;
  for (uint64_t offset = 0; offset < content.size; offset += kPieceBytes) {
    const Hash hash = content.pieces[offset / kPieceBytes];
    if (!writer_.lacks(hash)) continue;
    piece_.resize(std::min(kPieceBytes, content.size - offset));
    source_.blobs->read(content, piece_, offset);
    Content copied;
    writer_.store(copied, piece_, material);
    if (writer_.lacks(hash)) throw badInput("{} holds a piece of code or memory under another's hash", source_.name);
  }
}

// A trace may hold only the hashes of a result.
void TraceSaver::copyResult(const Content& result) {
  if (source_.blobs != nullptr && source_.blobs->holds(result)) copy(result);
}

}  // namespace gpurr::inline traces
