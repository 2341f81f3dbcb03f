#include "driver/qmd_subscription.h"

#include <bit>
#include <utility>

#include "driver/qmd_origin.h"

namespace gpurr::inline driver {
namespace {

using Handler = QmdSubscription::Handler;

thread_local const Handler* intercepting = nullptr;
thread_local const qmd_callback::Arguments* handled = nullptr;

void onCallback(void* usual, int domain, int id, const qmd_callback::Arguments* arguments) {
  const Handler& handler = intercepting != nullptr ? *intercepting : *static_cast<Handler*>(usual);
  handled = arguments;
  if (std::byte* qmd = qmd_callback::qmdIn(domain, id, arguments); qmd != nullptr && handler) handler(qmd);
}

}  // namespace

const qmd_callback::Arguments& originOfQmd() { return *handled; }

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

QmdSubscription::~QmdSubscription() { table_->unsubscribe(handle_); }

QmdInterception::QmdInterception(Handler handler)
    : handler_(std::move(handler)), outer_(std::exchange(intercepting, &handler_)) {}

QmdInterception::~QmdInterception() { intercepting = outer_; }

}  // namespace gpurr::inline driver
