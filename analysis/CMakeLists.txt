gpurr_library(gpurr_analysis
  SOURCES comparison.cpp kernel_times.cpp ranges.cpp summary.cpp
  USES gpurr_traces)

gpurr_library(gpurr_device_code
  SOURCES device_code.cpp kernel_occupancy.cpp
  USES gpurr_code_files gpurr_traces)
