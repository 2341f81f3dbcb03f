gpurr_library(gpurr_channel
  SOURCES channel/channel.cpp channel/socket.cpp channel/wire.cpp
  USES gpurr_driver)

gpurr_library(gpurr_collector
  SOURCES collector/definitions.cpp collector/process_collector.cpp collector/process_state.cpp collector/program.cpp
          collector/recording.cpp collector/session.cpp collector/stage.cpp collector/stamp_drain.cpp
          collector/snapshot_reporter.cpp collector/trace_builder.cpp collector/trigger.cpp
  USES gpurr_channel gpurr_fatbin gpurr_traces)
set_source_files_properties(collector/trace_builder.cpp PROPERTIES
  COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")

# Empty. It only makes the preloaded library need a file of this name, which at run time is a link to the real driver.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(gpurr-real-driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(gpurr-real-driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(gpurr-recorder SHARED
  preload/code_registry.cpp preload/described_launch.cpp preload/exports.cpp preload/graph_copies.cpp
  preload/graph_registry.cpp preload/graph_unroller.cpp preload/hooks_code.cpp preload/hooks_context.cpp
  preload/hooks_graph.cpp preload/hooks_launch.cpp preload/hooks_memory.cpp preload/hooks_ordering.cpp
  preload/hooks_stream_memory.cpp preload/hooks_textures.cpp preload/hooks_transfer.cpp preload/host_side.cpp
  preload/memory_registry.cpp preload/nvtx.cpp preload/outbox.cpp preload/profilers.cpp preload/qmd_tap.cpp
  preload/recorder.cpp preload/registrations.cpp preload/schedule.cpp preload/stamper.cpp
  preload/stream_registry.cpp preload/window.cpp)
gpurr_pose_as_driver(gpurr-recorder)
# The launch hook is flattened across these. Their objects keep plain code too, for all else that links them.
set_target_properties(gpurr-recorder PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
foreach(library gpurr_channel gpurr_driver gpurr_gpu)
  target_compile_options(${library} PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-flto;-ffat-lto-objects>")
endforeach()
target_compile_options(gpurr-recorder PRIVATE -fno-plt)
target_link_libraries(gpurr-recorder PRIVATE gpurr_channel gpurr_fatbin gpurr-real-driver)
target_link_options(gpurr-recorder PRIVATE LINKER:--no-as-needed)
# It is loaded through a link that has the driver's link beside it, also where a program resets LD_LIBRARY_PATH.
set_target_properties(gpurr-recorder PROPERTIES INSTALL_RPATH "$ORIGIN")

# Objects, so that the library it is built into keeps the entry points although nothing there calls them.
add_library(gpurr_virtual_device OBJECT
  virtual_device/api_code.cpp virtual_device/api_context.cpp virtual_device/api_device.cpp virtual_device/api_graphs.cpp
  virtual_device/api_green.cpp virtual_device/api_memory.cpp virtual_device/api_streams.cpp virtual_device/code.cpp
  virtual_device/gpu.cpp virtual_device/memory.cpp
  virtual_device/queues.cpp)
set_target_properties(gpurr_virtual_device PROPERTIES CXX_VISIBILITY_PRESET default)
gpurr_expose_folder(gpurr_virtual_device PUBLIC)
target_link_libraries(gpurr_virtual_device PUBLIC gpurr_driver gpurr_fatbin PRIVATE gpurr_options)

add_subdirectory(dry_run)

add_executable(coverage-page coverage_page.cpp)
gpurr_expose_folder(coverage-page PRIVATE)
set_target_properties(coverage-page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(coverage-page PRIVATE gpurr_support gpurr_options)
