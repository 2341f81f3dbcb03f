gpurr_library(gpurr_analysis
  SOURCES compare/alignment.cpp compare/caveats.cpp compare/common_subsequence.cpp compare/comparison.cpp sweep/curves.cpp code/footprint.cpp compare/judge.cpp
          summary/kernel_times.cpp compare/launch_kinds.cpp compare/limits.cpp compare/limits_file.cpp compare/measured.cpp summary/ranges.cpp compare/reasons.cpp sweep/scaling.cpp
          compare/scope.cpp sweep/split.cpp summary/statistics.cpp summary/summary.cpp sweep/sweep.cpp compare/tally.cpp
  USES gpurr_plan
  PRIVATELY external::toml)

gpurr_library(gpurr_device_code
  SOURCES code/binary_comparison.cpp code/device_code.cpp code/kernel_occupancy.cpp
  USES gpurr_analysis gpurr_code_files)
