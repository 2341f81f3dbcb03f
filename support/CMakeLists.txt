gpurr_library(gpurr_support
  SOURCES error.cpp file.cpp format.cpp mapping.cpp process.cpp text.cpp units.cpp
  USES Threads::Threads)
# Only format.cpp compiles fmt's implementation; everything else needs its small core header.
target_include_directories(gpurr_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
