#include "recorder/collector/other_processes.h"

#include <fstream>

#include "support/format.h"

namespace gpurr::inline recorder {

pid_t parentOf(pid_t process) {
  std::ifstream status(format("/proc/{}/status", process));
  pid_t parent = 0;
  for (std::string word; status >> word;) {
    if (word == "PPid:") status >> parent;
  }
  return parent;
}

bool descendsFrom(pid_t process, pid_t ancestor) {
  while (process > 0 && process != ancestor) process = parentOf(process);
  return process > 0;
}

bool hasMapped(pid_t process, std::string_view name) {
  std::ifstream mappings(format("/proc/{}/maps", process));
  for (std::string line; std::getline(mappings, line);) {
    if (line.find(name) != std::string::npos) return true;
  }
  return false;
}

}  // namespace gpurr::inline recorder
