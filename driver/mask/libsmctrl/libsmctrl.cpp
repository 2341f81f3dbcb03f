#pragma GCC visibility push(default)
#include "libsmctrl.h"
#pragma GCC visibility pop

#include <array>
#include <cerrno>
#include <cstdio>

#include "gpurr/mask.h"

namespace {

constexpr uint32_t kMostGpcs = 128;

uint128_t extended(uint64_t disabled) { return disabled == 0 ? 0 : ~uint128_t{0} << 64 | disabled; }

template <class Set>
void apply(const char* function, uint128_t disabled, const Set& set) {
  const gpurr_tpc_set allowed{{~static_cast<uint64_t>(disabled), ~static_cast<uint64_t>(disabled >> 64)}};
  if (set(disabled == 0 ? nullptr : &allowed) != GPURR_MASK_OK) {
    std::fprintf(stderr, "%s: %s\n", function, gpurr_mask_last_error());
  }
}

int errnoOf(gpurr_mask_status status) {
  if (status == GPURR_MASK_OK) return 0;
  return status == GPURR_MASK_INVALID ? EINVAL : ENOTSUP;
}

template <class Bits>
int describeGpcs(uint32_t* count, Bits** tpcsOfGpc, int device) {
  if (tpcsOfGpc == nullptr) return EINVAL;
  std::array<gpurr_tpc_set, kMostGpcs> gpcs{};
  if (const int failure = errnoOf(gpurr_mask_gpcs(device, gpcs.data(), kMostGpcs, count))) return failure;
  if (*count > kMostGpcs) return ERANGE;
  thread_local std::array<Bits, kMostGpcs> answer;
  for (uint32_t id = 0; id < *count; ++id)
    answer[id] = static_cast<Bits>(uint128_t{gpcs[id].words[1]} << 64 | gpcs[id].words[0]);
  *tpcsOfGpc = answer.data();
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libsmctrl's.
void libsmctrl_set_global_mask(uint64_t mask) { apply(__func__, extended(mask), gpurr_mask_set_global); }

void libsmctrl_set_stream_mask(void* stream, uint64_t mask) { libsmctrl_set_stream_mask_ext(stream, extended(mask)); }

void libsmctrl_set_stream_mask_ext(void* stream, uint128_t mask) {
  apply(__func__, mask, [&](const gpurr_tpc_set* allowed) { return gpurr_mask_set_stream(stream, allowed); });
}

void libsmctrl_set_next_mask(uint64_t mask) { apply(__func__, extended(mask), gpurr_mask_set_next); }

int libsmctrl_get_tpc_info(uint32_t* count, int device) { return errnoOf(gpurr_mask_tpc_count(device, count)); }

int libsmctrl_get_tpc_info_cuda(uint32_t* count, int device) { return libsmctrl_get_tpc_info(count, device); }

int libsmctrl_get_gpc_info(uint32_t* count, uint64_t** tpcs_of_gpc, int device) {
  return describeGpcs(count, tpcs_of_gpc, device);
}

int libsmctrl_get_gpc_info_ext(uint32_t* count, uint128_t** tpcs_of_gpc, int device) {
  return describeGpcs(count, tpcs_of_gpc, device);
}
// NOLINTEND(readability-identifier-naming)
