// What the commands that read device code share.
#pragma once

#include "cli/command.h"
#include "driver/discovery.h"
#include "fatbin/code_file.h"

namespace gpurr::cli {

// Says so if it is a trace that is incomplete.
fatbin::CodeFile openCode(const std::string& path);

Syntax::Option archOption(const std::string& help, std::optional<fatbin::Architecture>& gpu);

// For when --arch is not given.
Discovery thisMachinesGpu();

}  // namespace gpurr::cli
