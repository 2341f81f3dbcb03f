gpurr_library(gpurr_analysis
  SOURCES alignment.cpp caveats.cpp common_subsequence.cpp comparison.cpp curves.cpp footprint.cpp judge.cpp
          kernel_times.cpp launch_kinds.cpp limits.cpp limits_file.cpp measured.cpp ranges.cpp reasons.cpp scaling.cpp
          scope.cpp split.cpp statistics.cpp summary.cpp sweep.cpp tally.cpp
  USES gpurr_plan
  PRIVATELY external::toml)

gpurr_library(gpurr_device_code
  SOURCES binary_comparison.cpp device_code.cpp kernel_occupancy.cpp
  USES gpurr_analysis gpurr_code_files)
