/* The interface of libsmctrl (Bakita and Anderson, RTAS 2023), served by gpurr/mask.h. Link with -lsmctrl.
 *
 * A set bit disables the TPC with that logical id. A mask of zero removes the mask, and any other mask of 64 bits also
 * disables TPCs 64 and up. The functions that return nothing report a failure on stderr, and change nothing. */
#ifndef GPURR_LIBSMCTRL_H
#define GPURR_LIBSMCTRL_H

/* NOLINTBEGIN: this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

__extension__ typedef unsigned __int128 uint128_t;

void libsmctrl_set_global_mask(uint64_t mask);
void libsmctrl_set_stream_mask(void* stream, uint64_t mask);
void libsmctrl_set_stream_mask_ext(void* stream, uint128_t mask);
void libsmctrl_set_next_mask(uint64_t mask);

/* These return 0 or an errno value. `device` is CUDA's ordinal in all of them. */
int libsmctrl_get_tpc_info(uint32_t* count, int device);
int libsmctrl_get_tpc_info_cuda(uint32_t* count, int device);
/* For each GPC, a set bit for each of its TPCs. The first form gives ERANGE on a GPU with more than 64 TPCs, and both
 * give ENOTSUP before Hopper, where the GPCs cannot be found. A TPC whose GPC is not known is in none, with a line on
 * stderr. The array is the library's, and lasts until this thread calls the same function again. */
int libsmctrl_get_gpc_info(uint32_t* count, uint64_t** tpcs_of_gpc, int device);
int libsmctrl_get_gpc_info_ext(uint32_t* count, uint128_t** tpcs_of_gpc, int device);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
