#include "driver/qmd_subscription.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "driver/call_callback.h"

namespace gpurr::inline driver {
namespace {

using Handler = QmdSubscription::Handler;

thread_local const Handler* intercepting = nullptr;
thread_local const qmd_callback::Arguments* handled = nullptr;
thread_local std::optional<CUstream> streamOfCall;

std::optional<CUstream> streamDuring(int id, const call_callback::Arguments& call) {
  using namespace call_callback;
  if (call.size < sizeof call || std::cmp_not_equal(call.id, id) || call.isEnd != 0) return std::nullopt;
  const auto* twin = std::ranges::find(kPerThreadCalls, id);
  const bool isPerThread = twin != kPerThreadCalls.end();
  const int plain = isPerThread ? kPlainCalls[twin - kPerThreadCalls.begin()] : id;
  CUstream stream = nullptr;
  if (plain == kGraphLaunch || plain == kGraphUpload) {
    stream = static_cast<const OfGraph*>(call.parameters)->stream;
  } else if (plain != kLaunchKernelEx) {
    stream = static_cast<const OfLaunch*>(call.parameters)->stream;
  } else if (const CUlaunchConfig* config = static_cast<const OfLaunchEx*>(call.parameters)->config) {
    stream = config->hStream;
  }
  if (stream != nullptr) return stream;
  return isPerThread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

void onCallback(void* usual, int domain, int id, const qmd_callback::Arguments* arguments) {
  if (domain == call_callback::kDomain) {
    streamOfCall = streamDuring(id, *reinterpret_cast<const call_callback::Arguments*>(arguments));
    return;
  }
  const Handler& handler = intercepting != nullptr ? *intercepting : *static_cast<Handler*>(usual);
  handled = arguments;
  if (std::byte* qmd = qmd_callback::qmdIn(domain, id, arguments); qmd != nullptr && handler) handler(qmd);
}

}  // namespace

const qmd_callback::Arguments& originOfQmd() { return *handled; }
std::optional<CUstream> streamOfQmd() { return streamOfCall; }

const qmd_callback::Table& qmd_callback::tableOf(const Driver& driver) {
  const auto id = std::bit_cast<CUuuid>(kTableId);
  const void* table = nullptr;
  if (!driver.getExportTable.succeeds(&table, &id)) throw unavailable("this driver has no QMD callback");
  return *static_cast<const Table*>(table);
}

Error qmd_callback::slotIsTaken() {
  return unavailable("the driver's one callback slot is taken, probably by a profiler");
}

QmdSubscription::QmdSubscription(const Driver& driver, Handler handler)
    : handler_(std::move(handler)), table_(&qmd_callback::tableOf(driver)) {
  if (table_->subscribe(&handle_, onCallback, &handler_) != CUDA_SUCCESS) throw qmd_callback::slotIsTaken();
  if (table_->enable(1, handle_, qmd_callback::kDomain, qmd_callback::kBeforeUpload) != CUDA_SUCCESS) {
    table_->unsubscribe(handle_);
    throw unavailable("this driver refuses to enable the QMD callback");
  }
}

void QmdSubscription::followStreams() const {
  for (const auto& calls : {call_callback::kPlainCalls, call_callback::kPerThreadCalls}) {
    for (const int id : calls) {
      if (table_->enable(1, handle_, call_callback::kDomain, id) != CUDA_SUCCESS)
        throw unavailable("this driver does not say which stream a launch is for");
    }
  }
}

QmdSubscription::~QmdSubscription() { table_->unsubscribe(handle_); }

QmdInterception::QmdInterception(Handler handler)
    : handler_(std::move(handler)), outer_(std::exchange(intercepting, &handler_)) {}

QmdInterception::~QmdInterception() { intercepting = outer_; }

}  // namespace gpurr::inline driver
