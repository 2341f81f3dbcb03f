gpurr_library(gpurr_driver
  SOURCES builtin_kernels.cpp context.cpp discovery.cpp driver.cpp call_arguments.cpp qmd_subscription.cpp
  USES gpurr_gpu external::cuda_headers ${CMAKE_DL_LIBS})
