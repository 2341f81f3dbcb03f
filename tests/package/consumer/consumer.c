/* Uses both mask libraries from C, as installed. */
#include <gpurr/mask.h>
#include <libsmctrl.h>
#include <stdio.h>

int main(void) {
  gpurr_tpc_set tpcs;
  uint32_t count = 0;
  if (gpurr_mask_parse(0, "tpc:0-3", &tpcs) != GPURR_MASK_OK || libsmctrl_get_tpc_info(&count, 0) != 0) {
    puts(gpurr_mask_last_error());
    return 1;
  }
  printf("%#x of %u\n", (unsigned)tpcs.words[0], (unsigned)count);
  return 0;
}
