#include "recorder/preload/state/stream_attributes.h"

#include "driver/call_arguments.h"

namespace gpurr::inline recorder {

[[gnu::noinline]] void StreamAttributes::askAndAddTo(DescribedLaunch& launch, const Driver& driver, CUstream stream) {
  const uint32_t everSet = everSet_.fetch_and(~(1U << kResetBit));
  if ((everSet >> kResetBit) != 0) launch.addAttribute(kAfterPersistingL2Reset, {});
  for (const uint32_t id : kInherited) {
    CUlaunchAttribute attribute{.id = static_cast<CUlaunchAttributeID>(id)};
    if ((everSet >> id & 1) == 0 || !driver.streamGetAttribute.succeeds(stream, attribute.id, &attribute.value))
      continue;
    // Zero is a priority like any other, and the trace may know the stream by an earlier one.
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY || !isDefault(attribute))
      launch.addAttribute(id, bytesOf(attribute.value).first(portableAttributeBytes(id).value_or(0)));
  }
}

}  // namespace gpurr::inline recorder
