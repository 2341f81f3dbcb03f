// Parses the command line.
#pragma once

#include <span>

#include "cli/command.h"

namespace gpurr::cli {

// Fills in the chosen command and returns it, or prints the help or version that was asked for and returns null.
Command* parseCommandLine(std::span<const std::unique_ptr<Command>> commands, std::vector<std::string> words);

}  // namespace gpurr::cli
