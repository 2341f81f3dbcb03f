gpurr_library(gpurr_api
  SOURCES backends.cpp calibrate.cpp check.cpp compare.cpp device.cpp fatbin.cpp files.cpp import.cpp listing.cpp
          older_traces.cpp outcome.cpp record.cpp replay.cpp report.cpp streamed_recording.cpp sweep.cpp trim.cpp
          choices.cpp cuda_source.cpp diverge.cpp extract.cpp group.cpp members.cpp substitute.cpp window_rule.cpp
  USES gpurr_analysis gpurr_device_code gpurr_devices gpurr_import gpurr_simulator gpurr_substitution
       gpurr_extract gpurr_hardware_backend)
set_source_files_properties(files.cpp import.cpp PROPERTIES COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")
# Its requests and results use types from recorder/, even in a build without its libraries.
target_include_directories(gpurr_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

if(GPURR_HAS_CUDA)
  target_link_libraries(gpurr_api PUBLIC gpurr_recording)
else()
  target_sources(gpurr_api PRIVATE without_cuda.cpp)
endif()
