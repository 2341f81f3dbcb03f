gpurr_library(gpurr_startup
  SOURCES channel/startup.cpp
  USES gpurr_support)

gpurr_library(gpurr_socket
  SOURCES channel/socket.cpp
  USES gpurr_support)

gpurr_library(gpurr_channel
  SOURCES channel/channel.cpp channel/transit.cpp channel/wire.cpp
  USES gpurr_driver gpurr_socket gpurr_startup)

# What a caller needs to start a collector and to send it triggers.
gpurr_library(gpurr_recording
  SOURCES collector/caller_link.cpp collector/other_processes.cpp collector/recording.cpp collector/trigger.cpp
  USES gpurr_socket gpurr_traces)

gpurr_library(gpurr_collector
  SOURCES collector/definitions.cpp collector/kept_graphs.cpp collector/process_collector.cpp
          collector/process_state.cpp collector/program.cpp
          collector/server.cpp collector/session.cpp collector/signal_sorter.cpp collector/snapshot_reporter.cpp
          collector/stage.cpp collector/timestamp_drain.cpp collector/trace_builder.cpp collector/trigger_desk.cpp
          collector/staging/checksum_copy.cpp collector/staging/piece_store.cpp collector/staging/spool.cpp
          collector/staging/staging.cpp
          collector/windows/background_trace.cpp collector/windows/flight_recorder.cpp collector/windows/open_trace.cpp
          collector/windows/window_collector.cpp
  USES gpurr_channel gpurr_devices gpurr_fatbin gpurr_recording gpurr_traces
  PRIVATELY external::zstd)
add_executable(gpurr-collector collector/main.cpp)
target_link_libraries(gpurr-collector PRIVATE gpurr_collector gpurr_options)
set_source_files_properties(collector/trace_builder.cpp PROPERTIES
  COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")

# Empty. It only makes the preloaded library need a file of this name, which at run time is a link to the real driver.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(gpurr-real-driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(gpurr-real-driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

gpurr_library(gpurr_nccl_work
  SOURCES preload/peers/nccl_work.cpp
  USES gpurr_gpu)

add_library(gpurr-recorder SHARED
  preload/graphs/body_log.cpp preload/graphs/conditionals.cpp preload/graphs/described_graph.cpp
  preload/graphs/graph_copies.cpp preload/graphs/graph_memory.cpp preload/graphs/graph_reader.cpp
  preload/graphs/graph_outline.cpp preload/graphs/sent_graphs.cpp
  preload/graphs/graph_registry.cpp preload/graphs/graph_unroller.cpp preload/hooks/code.cpp preload/hooks/context.cpp
  preload/hooks/exports.cpp preload/hooks/graph.cpp preload/hooks/green.cpp preload/hooks/launch.cpp
  preload/hooks/memory.cpp preload/hooks/nvtx.cpp preload/hooks/ordering.cpp preload/hooks/profilers.cpp
  preload/hooks/script_calls.cpp
  preload/hooks/stream_memory.cpp preload/hooks/textures.cpp preload/hooks/transfer.cpp preload/hooks/unknown_calls.cpp
  preload/hooks/unknown_symbols.cpp preload/qmd/qmd_tap.cpp preload/qmd/timestamper.cpp preload/state/code_registry.cpp
  preload/state/described_launch.cpp preload/state/memory_registry.cpp preload/state/outbox.cpp
  preload/state/registrations.cpp preload/state/stream_attributes.cpp preload/state/stream_registry.cpp
  preload/state/texture_registry.cpp preload/window/arrays.cpp preload/window/copies.cpp preload/window/gpu_waiter.cpp
  preload/window/host_side.cpp preload/window/recorder.cpp preload/window/schedule.cpp preload/window/unseen_stores.cpp
  preload/window/stall.cpp preload/window/window.cpp
  preload/hooks/nccl.cpp preload/peers/communicators.cpp preload/peers/exchange_drain.cpp
  preload/peers/exchange_keeper.cpp preload/peers/graph_twin.cpp preload/peers/kept_exchange.cpp
  preload/peers/peer_kernels.cpp
  preload/saving/memory_saver.cpp preload/saving/piece_copier.cpp preload/saving/savers.cpp)
gpurr_pose_as_driver(gpurr-recorder)
# The launch hook is flattened across these. Their objects keep plain code too, for all else that links them.
set_target_properties(gpurr-recorder PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
foreach(library gpurr_channel gpurr_driver gpurr_gpu)
  target_compile_options(${library} PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-flto;-ffat-lto-objects>")
endforeach()
target_compile_options(gpurr-recorder PRIVATE -fno-plt)
target_link_libraries(gpurr-recorder PRIVATE gpurr_channel gpurr_fatbin gpurr_nccl_work gpurr-real-driver)
target_link_options(gpurr-recorder PRIVATE LINKER:--no-as-needed)
# It is loaded through a link that has the driver's link beside it, also where a program resets LD_LIBRARY_PATH.
set_target_properties(gpurr-recorder PROPERTIES INSTALL_RPATH "$ORIGIN")

add_subdirectory(dry_run)

add_executable(coverage-page coverage_page.cpp)
gpurr_expose_folder(coverage-page PRIVATE)
set_target_properties(coverage-page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(coverage-page PRIVATE gpurr_support gpurr_options)

# So that its checksum is vectorised.
set_source_files_properties(collector/staging/checksum_copy.cpp PROPERTIES COMPILE_OPTIONS -O3)
