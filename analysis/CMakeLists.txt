gpurr_library(gpurr_analysis
  SOURCES comparison.cpp kernel_times.cpp ranges.cpp summary.cpp
  USES gpurr_traces)
