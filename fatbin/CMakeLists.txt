gpurr_library(gpurr_fatbin
  SOURCES loaded_image.cpp ptx.cpp
  USES gpurr_support)
