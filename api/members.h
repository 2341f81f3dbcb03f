// The members of a replay or a sweep: whole traces, or NVTX ranges of them.
#pragma once

#include "api/context.h"
#include "traces/model/trace.h"

namespace gpurr::api {

// TRACE or TRACE#NAME. A file's name may hold a # too.
struct MemberName {
  explicit MemberName(const std::string& text);

  // Whether `path` is a file's, or stands for the standard input.
  bool exists() const;

  std::string path;
  std::string range;  // a name or a glob; empty for the whole trace
};

// A range stands for its median occurrence, and keeps the rest of its trace as untimed work.
std::vector<Trace> openMembers(const std::vector<std::string>& names, const Context& context);

}  // namespace gpurr::api
