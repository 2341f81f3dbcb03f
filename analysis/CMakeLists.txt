gpurr_library(gpurr_analysis
  SOURCES code/footprint.cpp compare/alignment.cpp compare/cause_wording.cpp compare/causes.cpp
          compare/caveats.cpp compare/common_subsequence.cpp
          compare/comparison.cpp compare/judge.cpp compare/launch_kinds.cpp compare/limits.cpp compare/limits_file.cpp
          compare/measured.cpp compare/name_pairing.cpp compare/reasons.cpp compare/schedule.cpp compare/scope.cpp
          compare/sources.cpp compare/tally.cpp compare/traces.cpp compare/workload_judge.cpp
          diverge/argument_changes.cpp diverge/counterparts.cpp diverge/divergence.cpp diverge/unsteady_kernels.cpp
          ranks/group.cpp ranks/group_comparison.cpp
          summary/kernel_times.cpp summary/ranges.cpp summary/run_listing.cpp summary/statistics.cpp summary/summary.cpp
          sweep/confirm.cpp sweep/curves.cpp sweep/predictions.cpp sweep/scaling.cpp sweep/split.cpp
          sweep/split_choice.cpp sweep/sweep.cpp
  USES gpurr_plan
  PRIVATELY external::toml)

gpurr_library(gpurr_device_code
  SOURCES code/device_code.cpp code/kernel_occupancy.cpp compare/binaries.cpp
  USES gpurr_analysis gpurr_code_files)
