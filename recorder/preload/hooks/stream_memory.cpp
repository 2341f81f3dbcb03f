// Stream memory operations. A write is recorded as a fill, and a wait for it as a wait for an event. Any other wait
// could hang a replay, since its writer is a kernel, the host, another process or yet to come.

#include <algorithm>

#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"

namespace gpurr::inline recorder::hook {
namespace {

using How = message::Ordered::How;

bool satisfies(uint64_t written, const StreamValue& wanted) {
  const uint64_t all = wanted.bytes == 4 ? UINT32_MAX : UINT64_MAX;
  const uint64_t signBit = all / 2 + 1;
  switch (wanted.flags & 3) {
    case CU_STREAM_WAIT_VALUE_GEQ: return ((written - wanted.value) & signBit) == 0;
    case CU_STREAM_WAIT_VALUE_EQ: return ((written ^ wanted.value) & all) == 0;
    case CU_STREAM_WAIT_VALUE_AND: return (written & wanted.value & all) != 0;
    default: return (~(written | wanted.value) & all) != 0;
  }
}

bool isWait(const CUstreamBatchMemOpParams& entry) {
  return entry.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 || entry.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

void record(const StreamValue& operation, Window& window, const message::Issue& issue) {
  const Outbox& outbox = window.outbox();
  const uint64_t event = inventedEvent(InventedFor::streamWrite, number(operation.address));
  if (operation.isWait) {
    const auto isAwaited = [&](uint64_t written) { return satisfies(written, operation); };
    if (window.streamWrites().tieWait(operation.address, issue.stream, isAwaited))
      return outbox.send(message::Ordered{issue, How::waitForEvent, event});
    return outbox.lose(Harm::work, "a stream waits for a value that no earlier stream write in the window stores");
  }
  for (uint32_t offset = 0; offset < operation.bytes; offset += 4) {
    outbox.send(message::Filled{
        issue, {}, fillOf(operation.address + offset, 0, static_cast<uint32_t>(operation.value >> 8 * offset), 1, 1)});
  }
  outbox.send(message::Ordered{issue, How::recordEvent, event});
  if (!window.streamWrites().add(operation.address, operation.value, issue.stream))
    outbox.lose(Harm::work, "a stream waits for a value that two stream writes store, and either may end the wait");
}

}  // namespace

void streamValue(Recorder& recorder, Call& call, CUstream stream, const StreamValue& operation) {
  const Work work(recorder, call, call.stream(stream));
  if (!call.succeeds()) return;
  if (operation.isWait) recorder.process().waiter.noteWaitForValue();
  if (work.window() != nullptr) record(operation, *work.window(), issuedNow(work.streamSerial()));
}

void streamValues(Recorder& recorder, Call& call, CUstream stream, unsigned count,
                  const CUstreamBatchMemOpParams* batch) {
  const Work work(recorder, call, call.stream(stream));
  if (!call.succeeds()) return;
  if (std::any_of(batch, batch + count, isWait)) recorder.process().waiter.noteWaitForValue();
  if (work.window() != nullptr) recordStreamValues(*work.window(), issuedNow(work.streamSerial()), {batch, count});
}

void recordStreamValues(Window& window, const message::Issue& issue, std::span<const CUstreamBatchMemOpParams> batch) {
  for (const CUstreamBatchMemOpParams& entry : batch) {
    const auto type = loadUnaligned<unsigned>(&entry.operation);  // a newer driver knows more than the enum does
    if (type == CU_STREAM_MEM_OP_BARRIER || type == CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES) continue;
    if (type > CU_STREAM_MEM_OP_BARRIER) {
      window.outbox().lose(
          Harm::work, format("stream memory operations of type {}, such as atomic reductions, are not recorded", type));
      continue;
    }
    const bool isWide = type == CU_STREAM_MEM_OP_WAIT_VALUE_64 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64;
    const auto& fields = entry.waitValue;  // a write has the same
    record({isWait(entry), DeviceAddress{fields.address}, isWide ? fields.value64 : fields.value, isWide ? 8U : 4U,
            fields.flags},
           window, issue);
  }
}

}  // namespace gpurr::inline recorder::hook
