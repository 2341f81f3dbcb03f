#include "driver/qmd_subscription.h"

#include <bit>

namespace gpurr {
namespace {

void onCallback(void* handler, int domain, int id, const qmd_callback::Arguments* arguments) {
  if (domain != qmd_callback::kDomain || id != qmd_callback::kBeforeUpload) return;
  if (arguments->size < sizeof *arguments || arguments->qmd == nullptr) return;
  (*static_cast<QmdSubscription::Handler*>(handler))(arguments->qmd);
}

}  // namespace

QmdSubscription::QmdSubscription(const Driver& driver, Handler handler) : handler_(std::move(handler)) {
  const auto id = std::bit_cast<CUuuid>(qmd_callback::kTableId);
  const void* table = nullptr;
  if (!driver.getExportTable.succeeds(&table, &id)) throw unavailable("this driver has no QMD callback");
  table_ = static_cast<const qmd_callback::Table*>(table);

  if (table_->subscribe(&handle_, onCallback, &handler_) != CUDA_SUCCESS) {
    throw unavailable("the driver's one callback slot is taken, probably by a profiler");
  }
  if (table_->enable(1, handle_, qmd_callback::kDomain, qmd_callback::kBeforeUpload) != CUDA_SUCCESS) {
    table_->unsubscribe(handle_);
    throw unavailable("this driver refuses to enable the QMD callback");
  }
}

QmdSubscription::~QmdSubscription() { table_->unsubscribe(handle_); }

}  // namespace gpurr
