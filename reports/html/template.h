// Puts data into a page that cmake/EmbedPage.cmake has made one string of.
#pragma once

#include <functional>

#include "support/json_writer.h"

namespace gpurr::reports {

void writeFilledIn(Sink& out, std::string_view page, const std::function<void(JsonWriter&)>& writeData);

}  // namespace gpurr::reports
