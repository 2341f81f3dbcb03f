add_executable(gpurr
  commands/calibrate.cpp commands/check.cpp commands/compare.cpp commands/device.cpp commands/dump.cpp
  commands/diverge.cpp commands/extract.cpp
  commands/export.cpp commands/fatbin.cpp commands/import.cpp commands/info.cpp commands/record.cpp
  commands/interrupt_catcher.cpp commands/relayed_signals.cpp commands/replay.cpp commands/report.cpp commands/run.cpp
  commands/sweep.cpp commands/trigger.cpp commands/trim.cpp main.cpp options/backends.cpp
  options/command_line.cpp options/common.cpp options/gate.cpp output/terminal.cpp)
target_link_libraries(gpurr PRIVATE gpurr_api gpurr_reports gpurr_options CLI11::CLI11)
set_source_files_properties(options/command_line.cpp PROPERTIES COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")

if(GPURR_HAS_CUDA)
  add_dependencies(gpurr gpurr-collector gpurr-recorder gpurr-virtual-runtime gpurr-worker smctrl)
endif()
