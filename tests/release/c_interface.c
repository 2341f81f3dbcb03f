/* The types and values of the released C interface. A change to any of them fails to compile. */
#include <gpurr/mask.h>
#include <libsmctrl.h>

#define PIN(function, result, ...) \
  _Static_assert(_Generic(&(function), result(*)(__VA_ARGS__): 1, default: 0), #function " has changed its type")

PIN(gpurr_mask_last_error, const char*, void);
PIN(gpurr_mask_tpc_count, gpurr_mask_status, int, uint32_t*);
PIN(gpurr_mask_gpcs, gpurr_mask_status, int, gpurr_tpc_set*, uint32_t, uint32_t*);
PIN(gpurr_mask_parse, gpurr_mask_status, int, const char*, gpurr_tpc_set*);
PIN(gpurr_mask_set_global, gpurr_mask_status, const gpurr_tpc_set*);
PIN(gpurr_mask_set_stream, gpurr_mask_status, void*, const gpurr_tpc_set*);
PIN(gpurr_mask_set_next, gpurr_mask_status, const gpurr_tpc_set*);

PIN(libsmctrl_set_global_mask, void, uint64_t);
PIN(libsmctrl_set_stream_mask, void, void*, uint64_t);
PIN(libsmctrl_set_stream_mask_ext, void, void*, uint128_t);
PIN(libsmctrl_set_next_mask, void, uint64_t);
PIN(libsmctrl_get_tpc_info, int, uint32_t*, int);
PIN(libsmctrl_get_tpc_info_cuda, int, uint32_t*, int);
PIN(libsmctrl_get_gpc_info, int, uint32_t*, uint64_t**, int);
PIN(libsmctrl_get_gpc_info_ext, int, uint32_t*, uint128_t**, int);

_Static_assert(sizeof(gpurr_tpc_set) == 32 && sizeof(((gpurr_tpc_set*)0)->words[0]) == 8, "the set has changed");
_Static_assert(GPURR_MASK_OK == 0 && GPURR_MASK_INVALID == 1 && GPURR_MASK_UNAVAILABLE == 2, "a status has changed");
