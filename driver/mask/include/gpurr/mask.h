/* Confines a program's kernels to some of a GPU's TPCs. Link with -lgpurr-mask.
 *
 * A launch gets the thread's next-launch mask if there is one, else its stream's, else the global one. One that cannot
 * run under its mask runs under the smallest widening that it can, with a warning on stderr.
 *
 * Every function may be called from any thread, and none aborts. The first call takes the driver's one callback slot
 * and measures the GPU, in some tens of milliseconds. */
#ifndef GPURR_MASK_H
#define GPURR_MASK_H

/* NOLINTBEGIN: this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bit i % 64 of words[i / 64] stands for TPC i. TPCs are numbered by their lowest SM, as in `tpc:0-15`.
 * Bits beyond the last TPC are ignored. */
typedef struct gpurr_tpc_set {
  uint64_t words[4];
} gpurr_tpc_set;

typedef enum gpurr_mask_status {
  GPURR_MASK_OK = 0,
  GPURR_MASK_INVALID = 1,    /* an argument is wrong, or allows no TPC */
  GPURR_MASK_UNAVAILABLE = 2 /* no driver or GPU, a profiler has the callback, or the GPU cannot be partitioned */
} gpurr_mask_status;

/* Why this thread's last call failed. Valid until its next call. */
const char* gpurr_mask_last_error(void);

/* `device` is an ordinal, as for cuDeviceGet. This one only asks the driver, so it works where masks do not. */
gpurr_mask_status gpurr_mask_tpc_count(int device, uint32_t* count);
/* Writes the first `capacity` GPCs, numbered as `gpurr device` lists them, and says how many there are. */
gpurr_mask_status gpurr_mask_gpcs(int device, gpurr_tpc_set* gpcs, uint32_t capacity, uint32_t* count);
/* Takes any spelling of a partition, such as "50%" or "gpc:1,2". */
gpurr_mask_status gpurr_mask_parse(int device, const char* partition, gpurr_tpc_set* tpcs);

/* These three take the TPCs that are allowed; NULL removes the mask. A refused mask leaves the earlier one in force. */

/* For the GPU of this thread's context, or else the first. A graph keeps the mask of its first launch or upload. */
gpurr_mask_status gpurr_mask_set_global(const gpurr_tpc_set* allowed);
/* For a CUstream or cudaStream_t, and for graphs that are uploaded as below. The first call for a stream puts two
 * empty kernels into it. Remove the mask before destroying the stream, or a later stream may inherit it. */
gpurr_mask_status gpurr_mask_set_stream(void* stream, const gpurr_tpc_set* allowed);
/* Used once, by this thread's next kernel. The driver runs some copies and fills as kernels. */
gpurr_mask_status gpurr_mask_set_next(const gpurr_tpc_set* allowed);

/* Uploads a CUgraphExec or cudaGraphExec_t under the stream's mask, which its kernels then keep. Call it before the
 * graph's first launch: the driver fixes a graph's masks once. */
gpurr_mask_status gpurr_mask_upload_graph(void* graph, void* stream);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
