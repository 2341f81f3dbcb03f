// Options that several commands have.
#pragma once

#include <sys/types.h>

#include "cli/command.h"
#include "fatbin/architecture.h"

namespace gpurr::cli {

Syntax::Option archOption(const std::string& help, std::vector<fatbin::Architecture>& gpus);
// An option that names one of a trace's runs, such as --base-run.
Syntax::Option runOption(const std::string& name, const std::string& help, std::optional<size_t>& index);
pid_t parseProcess(const std::string& text);

}  // namespace gpurr::cli
