// Opens a candidate's code, and compiles it first if it is CUDA source.
#pragma once

#include "api/context.h"
#include "fatbin/code_file.h"
#include "gpu/profile.h"
#include "replayer/candidate.h"

namespace gpurr::api {

// The compiler is $CUDACXX, or else the nvcc on the PATH.
fatbin::CodeFile openCandidate(const Candidate& candidate, const Profile& gpu, const Context& context);

}  // namespace gpurr::api
