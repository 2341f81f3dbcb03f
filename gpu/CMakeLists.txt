gpurr_library(gpurr_gpu
  SOURCES architectures.cpp fit.cpp kernel_name.cpp occupancy.cpp partition.cpp partition_rules.cpp partition_spec.cpp profile.cpp
          qmd.cpp topology.cpp
  USES gpurr_support)
