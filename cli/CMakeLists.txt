add_executable(gpurr
  # One for each command.
  calibrate.cpp check.cpp compare.cpp device.cpp dump.cpp export.cpp fatbin.cpp import.cpp info.cpp record.cpp replay.cpp
  report.cpp run.cpp sweep.cpp trigger.cpp trim.cpp
  # What they print.
  check_report.cpp comparison_json.cpp comparison_junit.cpp comparison_markdown.cpp comparison_table.cpp
  comparison_wording.cpp export_csv.cpp export_perfetto.cpp fatbin_json.cpp fatbin_text.cpp page_template.cpp
  replay_json.cpp replay_report.cpp report_page.cpp sweep_json.cpp sweep_text.cpp waves.cpp
  # What they share.
  backends.cpp code_input.cpp command_line.cpp gate.cpp json.cpp main.cpp substitute.cpp table.cpp terminal.cpp
  window_rule.cpp)

set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT page_template.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=page_template.cpp -P ${embed}
  DEPENDS ${embed} ${page})

target_include_directories(gpurr PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpurr PRIVATE
  gpurr_analysis gpurr_device_code gpurr_devices gpurr_import gpurr_simulator gpurr_substitution gpurr_options
  CLI11::CLI11 nlohmann_json::nlohmann_json external::capnp)
set_source_files_properties(command_line.cpp import.cpp PROPERTIES COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")

if(GPURR_HAS_CUDA)
  target_link_libraries(gpurr PRIVATE gpurr_collector gpurr_hardware)
  add_dependencies(gpurr gpurr-recorder gpurr-virtual-runtime smctrl)
else()
  target_sources(gpurr PRIVATE without_cuda.cpp)
endif()
