// The driver's private callback before each QMD is uploaded, which the libsmctrl project found
// (Bakita and Anderson, "Hardware Compute Partitioning on NVIDIA GPUs", RTAS 2023).
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "driver/driver.h"

namespace gpurr::inline driver {

// The interface, which the virtual device offers too.
namespace qmd_callback {

constexpr std::array<uint8_t, 16> kTableId = {0x2c, 0x8e, 0x0a, 0xd8, 0x07, 0x10, 0xab, 0x4e,
                                              0x90, 0xdd, 0x54, 0x71, 0x9f, 0xe5, 0xf7, 0x4b};
constexpr int kDomain = 0xb;
constexpr int kBeforeUpload = 1;

struct Arguments {
  uint32_t size = 0;
  CUcontext context = nullptr;
  void* unknown = nullptr;
  CUfunction function = nullptr;
  std::byte* qmd = nullptr;
};

using Function = void (*)(void* user, int domain, int id, const Arguments* arguments);

struct Table {
  size_t bytes = sizeof(Table);
  std::array<const void*, 2> before{};
  CUresult (*subscribe)(uint32_t* handle, Function function, void* user) = nullptr;
  CUresult (*unsubscribe)(uint32_t handle) = nullptr;
  const void* between = nullptr;
  CUresult (*enable)(uint32_t enabled, uint32_t handle, int domain, int id) = nullptr;
};

// Throws if the driver has none.
const Table& tableOf(const Driver& driver);
Error slotIsTaken();

// Null for any other callback.
inline std::byte* qmdIn(int domain, int id, const Arguments* arguments) {
  return domain == kDomain && id == kBeforeUpload && arguments->size >= sizeof *arguments ? arguments->qmd : nullptr;
}

}  // namespace qmd_callback

// The driver has one slot for a subscriber, which profilers want too. Once it has been used, the process can no
// longer create green contexts.
class QmdSubscription : Immovable {
 public:
  // Called on the launching thread, inside the driver. It may edit the QMD, but must neither throw nor ask CUDA for
  // work.
  using Handler = std::function<void(std::byte* qmd)>;

  // Throws if the slot is taken or the driver lacks the interface.
  QmdSubscription(const Driver& driver, Handler handler = {});
  ~QmdSubscription();

  // For streamOfQmd(). Each launch then takes a little longer.
  void followStreams() const;

 private:
  Handler handler_;
  const qmd_callback::Table* table_ = nullptr;
  uint32_t handle_ = 0;
};

// What the callback says of a QMD, besides its bytes. Only within a handler.
const qmd_callback::Arguments& originOfQmd();
// Nothing unless the subscription follows streams, and the QMD is of a kernel or a graph.
std::optional<CUstream> streamOfQmd();

// While this lives, it gets the QMDs that this thread causes, in place of the subscription's handler.
class QmdInterception : Immovable {
 public:
  explicit QmdInterception(QmdSubscription::Handler handler);
  ~QmdInterception();

 private:
  QmdSubscription::Handler handler_;
  const QmdSubscription::Handler* outer_;
};

}  // namespace gpurr::inline driver
