gpurr_library(gpurr_gpu
  SOURCES architectures.cpp exchange.cpp fence.cpp fence_mailbox.cpp fit.cpp kernel_name.cpp occupancy.cpp partition.cpp
          partition_rules.cpp partition_spec.cpp profile.cpp qmd.cpp rest.cpp stand_in_rule.cpp
          topology.cpp work_selector.cpp
  USES gpurr_support)

# Each file in devices/ becomes a built-in GPU of that name.
file(GLOB device_files CONFIGURE_DEPENDS devices/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${device_files})
foreach(device_file ${device_files})
  get_filename_component(device_name ${device_file} NAME_WE)
  file(READ ${device_file} device_json)
  string(APPEND device_rows "{\"${device_name}\", R\"json(${device_json})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/built_in_devices.inc CONTENT "@device_rows@" @ONLY)

gpurr_library(gpurr_devices
  SOURCES device_file.cpp
  USES gpurr_gpu
  PRIVATELY gpurr_json)
target_include_directories(gpurr_devices PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
