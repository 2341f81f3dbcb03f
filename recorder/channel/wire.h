// Messages as bytes. Encoding allocates nothing, and a decoded message points into the bytes that it came from.
#pragma once

#include "recorder/channel/messages.h"

namespace gpurr::wire {

size_t sizeOf(const message::Any& message);
// `into` is aligned to eight bytes and has the size that sizeOf() gave.
void encode(const message::Any& message, MutableBytes into);
// Throws if the bytes are no message: the recorded program can scribble on them.
message::Any decode(ByteView bytes);

}  // namespace gpurr::wire
