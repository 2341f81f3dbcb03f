gpurr_library(gpurr_channel
  SOURCES channel/channel.cpp channel/socket.cpp channel/wire.cpp
  USES gpurr_driver)

gpurr_library(gpurr_collector
  SOURCES collector/definitions.cpp collector/process_collector.cpp collector/process_state.cpp collector/program.cpp
          collector/recording.cpp collector/session.cpp collector/stage.cpp collector/stamp_drain.cpp
          collector/trace_builder.cpp
  USES gpurr_channel gpurr_traces)
set_source_files_properties(collector/trace_builder.cpp PROPERTIES
  COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")

# Empty. It only makes the preloaded library need a file of this name, which at run time is a link to the real driver.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(gpurr-real-driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(gpurr-real-driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(gpurr-recorder SHARED
  preload/code_registry.cpp preload/exports.cpp preload/hooks_code.cpp preload/hooks_context.cpp
  preload/hooks_launch.cpp preload/hooks_memory.cpp preload/hooks_ordering.cpp preload/hooks_transfer.cpp
  preload/memory_registry.cpp preload/outbox.cpp preload/recorder.cpp preload/stamper.cpp preload/stream_registry.cpp
  preload/window.cpp)
gpurr_pose_as_driver(gpurr-recorder)
target_link_libraries(gpurr-recorder PRIVATE gpurr_channel gpurr_fatbin gpurr-real-driver)
target_link_options(gpurr-recorder PRIVATE LINKER:--no-as-needed)
# It is loaded through a link that has the driver's link beside it, also where a program resets LD_LIBRARY_PATH.
set_target_properties(gpurr-recorder PROPERTIES INSTALL_RPATH "$ORIGIN")

# Objects, so that the library it is built into keeps the entry points although nothing there calls them.
add_library(gpurr_virtual_device OBJECT
  virtual_device/api_code.cpp virtual_device/api_device.cpp virtual_device/api_memory.cpp
  virtual_device/api_streams.cpp virtual_device/code.cpp virtual_device/gpu.cpp virtual_device/memory.cpp
  virtual_device/queues.cpp)
set_target_properties(gpurr_virtual_device PROPERTIES CXX_VISIBILITY_PRESET default)
gpurr_expose_folder(gpurr_virtual_device PUBLIC)
target_link_libraries(gpurr_virtual_device PUBLIC gpurr_driver gpurr_fatbin PRIVATE gpurr_options)
