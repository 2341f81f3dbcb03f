#include "support/sink.h"

#include "support/text.h"

namespace gpurr {

void Sink::line(std::string_view text) { write(printable(text) + '\n'); }

}  // namespace gpurr
