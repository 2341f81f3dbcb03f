// Shares the driver's one QMD callback between the open windows and a program that wants it too, as libsmctrl does.
// The program's function runs first, so the masks that it sets are in the QMDs that are recorded.
#pragma once

#include <mutex>

#include "driver/qmd_subscription.h"
#include "recorder/preload/state/outbox.h"

namespace gpurr::inline recorder {

class QmdTap : Immovable {
 public:
  QmdTap(const Driver& driver, const Outbox& outbox) : driver_(driver), outbox_(outbox) {}

  // For each window. Throws if the slot cannot be had.
  void hold();
  void release();
  // Gives the slot up permanently, and says whether a window had it.
  bool surrender();
  bool wasEverHeld() const { return wasEverHeld_; }

  // A copy of the driver's table in which subscribing leads here.
  const void* tableForProgram(const void* driversTable);

 private:
  static void onCallback(void* self, int domain, int id, const qmd_callback::Arguments* arguments);
  static CUresult programSubscribes(uint32_t* handle, qmd_callback::Function function, void* user);
  static CUresult programUnsubscribes(uint32_t handle);
  static CUresult programEnables(uint32_t enabled, uint32_t handle, int domain, int id);

  void onQmd(std::byte* qmd) const noexcept;
  CUresult updateSubscription();

  static inline QmdTap* offered_ = nullptr;  // the table's functions take no pointer to us

  const Driver& driver_;
  const Outbox& outbox_;
  std::mutex mutex_;
  std::vector<uintptr_t> tableCopy_;
  const qmd_callback::Table* table_ = nullptr;
  std::optional<uint32_t> subscription_;
  std::atomic<uint32_t> windows_ = 0;
  std::atomic<bool> wasEverHeld_ = false;
  std::atomic<bool> surrendered_ = false;
  std::atomic<qmd_callback::Function> programsFunction_ = nullptr;
  void* programsUser_ = nullptr;
  std::atomic<bool> programWantsQmds_ = false;
};

}  // namespace gpurr::inline recorder
