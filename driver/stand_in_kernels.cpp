#include "driver/stand_in_kernels.h"

namespace gpurr::inline driver {

const char* const kStandInSource = R"(
.version 6.0
.target sm_60
.address_size 64

// Thread N of T takes the 16-byte units whose address, divided by 16, leaves N when divided by T.
.func move(.reg .u64 %to, .reg .u64 %from, .reg .u64 %bytes, .reg .u64 %start, .reg .u64 %thread, .reg .u64 %threads) {
  .reg .pred %holds;
  .reg .u16 %byte;
  .reg .u64 %at, %end, %stride, %last, %next, %source, %target, %a, %b, %c, %d, %e, %f, %g, %h;
  add.u64 %end, %start, %bytes;
  shl.b64 %stride, %threads, 4;
  shr.u64 %at, %start, 4;
  rem.u64 %next, %at, %threads;
  sub.u64 %at, %at, %next;
  setp.lt.u64 %holds, %thread, %next;
  @%holds add.u64 %at, %at, %threads;
  add.u64 %at, %at, %thread;
  shl.b64 %at, %at, 4;
  sub.u64 %source, %from, %start;
  sub.u64 %target, %to, %start;
UNITS:
  setp.ge.u64 %holds, %at, %end;
  @%holds ret;
  add.u64 %last, %at, 16;
  setp.lt.u64 %holds, %at, %start;
  setp.gt.or.u64 %holds, %last, %end, %holds;
  @%holds bra PART;
  mad.lo.u64 %last, %stride, 3, %last;
  add.u64 %next, %source, %at;
  ld.global.v2.u64 {%a, %b}, [%next];
  setp.gt.u64 %holds, %last, %end;
  @%holds bra ONE;
  add.u64 %next, %next, %stride;
  ld.global.v2.u64 {%c, %d}, [%next];
  add.u64 %next, %next, %stride;
  ld.global.v2.u64 {%e, %f}, [%next];
  add.u64 %next, %next, %stride;
  ld.global.v2.u64 {%g, %h}, [%next];
  add.u64 %next, %target, %at;
  st.global.v2.u64 [%next], {%a, %b};
  add.u64 %next, %next, %stride;
  st.global.v2.u64 [%next], {%c, %d};
  add.u64 %next, %next, %stride;
  st.global.v2.u64 [%next], {%e, %f};
  add.u64 %next, %next, %stride;
  st.global.v2.u64 [%next], {%g, %h};
  mad.lo.u64 %at, %stride, 4, %at;
  bra UNITS;
ONE:
  add.u64 %next, %target, %at;
  st.global.v2.u64 [%next], {%a, %b};
  bra ONWARD;
PART:
  max.u64 %a, %at, %start;
  min.u64 %last, %last, %end;
BYTES:
  setp.ge.u64 %holds, %a, %last;
  @%holds bra ONWARD;
  add.u64 %next, %source, %a;
  ld.global.u8 %byte, [%next];
  add.u64 %next, %target, %a;
  st.global.u8 [%next], %byte;
  add.u64 %a, %a, 1;
  bra BYTES;
ONWARD:
  add.u64 %at, %at, %stride;
  bra UNITS;
}

.visible .entry gpurr_keep(.param .u64 toAt, .param .u64 fromAt, .param .u64 bytesAre, .param .u64 timesAt) {
  .reg .pred %isFirst;
  .reg .u32 %x, %block, %width, %blocks;
  .reg .u64 %to, %from, %bytes, %times, %thread, %threads, %began, %ended;
  mov.u64 %began, %globaltimer;
  mov.u32 %x, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %blocks, %nctaid.x;
  mad.lo.u32 %x, %block, %width, %x;
  cvt.u64.u32 %thread, %x;
  mul.wide.u32 %threads, %blocks, %width;
  ld.param.u64 %to, [toAt];
  ld.param.u64 %from, [fromAt];
  ld.param.u64 %bytes, [bytesAre];
  call move, (%to, %from, %bytes, %from, %thread, %threads);
  mov.u64 %ended, %globaltimer;
  ld.param.u64 %times, [timesAt];
  setp.eq.u32 %isFirst, %x, 0;
  @%isFirst st.global.v2.u64 [%times], {%began, %ended};
  ret;
}

.visible .entry gpurr_stand_in(.param .u64 scriptAt) {
  .reg .pred %holds;
  .reg .u32 %x, %y, %z, %wide, %high, %deep, %within, %perBlock, %plane;
  .reg .u64 %script, %hold, %moves, %to, %from, %bytes, %start, %thread, %threads, %began, %waited;
  mov.u64 %began, %globaltimer;
  mov.u32 %x, %tid.x;
  mov.u32 %y, %tid.y;
  mov.u32 %z, %tid.z;
  mov.u32 %wide, %ntid.x;
  mov.u32 %high, %ntid.y;
  mov.u32 %deep, %ntid.z;
  mad.lo.u32 %within, %z, %high, %y;
  mad.lo.u32 %within, %within, %wide, %x;
  mul.lo.u32 %perBlock, %wide, %high;
  mul.lo.u32 %perBlock, %perBlock, %deep;
  mov.u32 %x, %ctaid.x;
  mov.u32 %y, %ctaid.y;
  mov.u32 %z, %ctaid.z;
  mov.u32 %wide, %nctaid.x;
  mov.u32 %high, %nctaid.y;
  mov.u32 %deep, %nctaid.z;
  mad.lo.u32 %plane, %z, %high, %y;
  cvt.u64.u32 %thread, %x;
  mad.wide.u32 %thread, %plane, %wide, %thread;
  mul.lo.u32 %plane, %high, %deep;
  mul.wide.u32 %threads, %plane, %wide;
  cvt.u64.u32 %to, %perBlock;
  cvt.u64.u32 %from, %within;
  mad.lo.u64 %thread, %thread, %to, %from;
  mul.lo.u64 %threads, %threads, %to;
  ld.param.u64 %script, [scriptAt];
  ld.global.v2.u64 {%hold, %moves}, [%script];
MOVES:
  setp.eq.u64 %holds, %moves, 0;
  @%holds bra MOVED;
  ld.global.v2.u64 {%to, %from}, [%script+16];
  ld.global.v2.u64 {%bytes, %start}, [%script+32];
  call move, (%to, %from, %bytes, %start, %thread, %threads);
  add.u64 %script, %script, 32;
  sub.u64 %moves, %moves, 1;
  bra MOVES;
MOVED:
  setp.ne.u32 %holds, %within, 0;
  @%holds bra LEAVE;
LINGER:
  mov.u64 %waited, %globaltimer;
  sub.u64 %waited, %waited, %began;
  setp.lt.u64 %holds, %waited, %hold;
  @%holds bra LINGER;
LEAVE:
  // So that every warp keeps its registers until then.
  barrier.sync 0;
  ret;
}
)";

}  // namespace gpurr::inline driver
