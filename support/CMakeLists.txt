gpurr_library(gpurr_support
  SOURCES error.cpp file.cpp format.cpp mapping.cpp process.cpp text.cpp units.cpp
  USES Threads::Threads)
# Only format.cpp compiles fmt's implementation; everything else needs its small core header.
target_include_directories(gpurr_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)

gpurr_library(gpurr_json
  SOURCES json_reader.cpp json_value.cpp
  USES gpurr_support
  PRIVATELY external::rapidjson external::zlib)
