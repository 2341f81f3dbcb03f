// This uses nothing of the C++ library, so that a C compiler can link its static archive.
#pragma GCC visibility push(default)
#include "libsmctrl.h"
#pragma GCC visibility pop

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "gpurr/mask.h"

namespace {

constexpr uint32_t kMostGpcs = 128;
constexpr const char* kMaskVariable = "LIBSMCTRL_MASK";

// What that variable disables. No other mask enables it again.
uint128_t alwaysDisabled = 0;

uint128_t extended(uint64_t disabled) { return disabled == 0 ? 0 : ~uint128_t{0} << 64 | disabled; }

template <class Set>
bool apply(const char* function, uint128_t disabled, const Set& set) {
  const uint128_t enabled = ~(disabled | alwaysDisabled);
  const gpurr_tpc_set allowed{{static_cast<uint64_t>(enabled), static_cast<uint64_t>(enabled >> 64)}};
  if (set(disabled == 0 ? nullptr : &allowed) == GPURR_MASK_OK) return true;
  std::fprintf(stderr, "%s: %s\n", function, gpurr_mask_last_error());
  return false;
}

// Hexadecimal, and after a ~ the TPCs that are enabled.
bool parseMask(const char* text, uint128_t& disabled) {
  const bool isInverted = *text == '~';
  if (isInverted) ++text;
  if (strncasecmp(text, "0x", 2) == 0) text += 2;
  const size_t digits = std::strspn(text, "0123456789abcdefABCDEF");
  if (digits == 0 || digits > 32 || text[digits] != 0) return false;
  for (disabled = 0; *text != 0; ++text) {
    const std::array digit = {*text, '\0'};
    disabled = disabled << 4 | std::strtoul(digit.data(), nullptr, 16);
  }
  if (isInverted) disabled = ~disabled;
  return true;
}

// Whoever sets the variable does not want the program to run unconfined.
[[gnu::constructor]] void applyVariable() {
  const char* text = std::getenv(kMaskVariable);
  if (text == nullptr || *text == 0) return;
  if (!parseMask(text, alwaysDisabled)) {
    std::fprintf(stderr, "%s is not a mask of up to 32 hexadecimal digits, such as 0xff00 or ~0xff\n", kMaskVariable);
    std::exit(EXIT_FAILURE);
  }
  if (alwaysDisabled != 0 && !apply(kMaskVariable, alwaysDisabled, gpurr_mask_set_global)) std::exit(EXIT_FAILURE);
}

int errnoOf(gpurr_mask_status status) {
  if (status == GPURR_MASK_OK) return 0;
  return status == GPURR_MASK_INVALID ? EINVAL : ENOTSUP;
}

template <class Bits>
int describeGpcs(const char* function, uint32_t* count, Bits** tpcsOfGpc, int device) {
  if (count == nullptr || tpcsOfGpc == nullptr) return EINVAL;
  uint32_t tpcs = 0;
  if (const int failure = errnoOf(gpurr_mask_tpc_count(device, &tpcs))) return failure;
  if (tpcs > 8 * sizeof(Bits)) return ERANGE;
  std::array<gpurr_tpc_set, kMostGpcs> groups{};
  uint32_t found = 0;
  if (const int failure = errnoOf(gpurr_mask_gpcs(device, groups.data(), kMostGpcs, &found))) return failure;
  // Clusters reveal the GPCs. Without them all TPCs are in one group, and a TPC that takes none is in one of its own.
  if (found == 1) return ENOTSUP;

  thread_local std::array<Bits, kMostGpcs> answer;
  *count = 0;
  for (uint32_t id = 0; id < found; ++id) {
    const uint128_t members = uint128_t{groups[id].words[1]} << 64 | groups[id].words[0];
    if ((members & (members - 1)) != 0) answer[(*count)++] = static_cast<Bits>(members);
  }
  if (*count < found)
    std::fprintf(stderr, "%s: the GPC of %u TPCs is not known, so they are in none\n", function, found - *count);
  *tpcsOfGpc = answer.data();
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libsmctrl's.
void libsmctrl_set_global_mask(uint64_t mask) {
  apply(__func__, extended(mask) | alwaysDisabled, gpurr_mask_set_global);
}

void libsmctrl_set_stream_mask(void* stream, uint64_t mask) { libsmctrl_set_stream_mask_ext(stream, extended(mask)); }

void libsmctrl_set_stream_mask_ext(void* stream, uint128_t mask) {
  apply(__func__, mask, [&](const gpurr_tpc_set* allowed) { return gpurr_mask_set_stream(stream, allowed); });
}

void libsmctrl_set_next_mask(uint64_t mask) { apply(__func__, extended(mask), gpurr_mask_set_next); }

int libsmctrl_get_tpc_info(uint32_t* count, int device) { return errnoOf(gpurr_mask_tpc_count(device, count)); }

int libsmctrl_get_tpc_info_cuda(uint32_t* count, int device) { return libsmctrl_get_tpc_info(count, device); }

int libsmctrl_get_gpc_info(uint32_t* count, uint64_t** tpcs_of_gpc, int device) {
  return describeGpcs(__func__, count, tpcs_of_gpc, device);
}

int libsmctrl_get_gpc_info_ext(uint32_t* count, uint128_t** tpcs_of_gpc, int device) {
  return describeGpcs(__func__, count, tpcs_of_gpc, device);
}
// NOLINTEND(readability-identifier-naming)
