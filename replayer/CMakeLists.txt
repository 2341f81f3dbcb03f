gpurr_library(gpurr_plan
  SOURCES backend.cpp calibration.cpp fault.cpp float_encoding.h job.cpp plan/cold_calls.cpp plan/host_clock.cpp plan/plan.cpp
          plan/meetings.cpp plan/priorities.cpp plan/run_partitions.cpp plan/side_by_side.cpp plan/stand_ins.cpp
          spread.cpp stepping/output_check.cpp
          stepping/paused_replay.cpp stepping/stepped_job.h tolerance.cpp
  USES gpurr_traces)

gpurr_library(gpurr_substitution
  SOURCES candidate.cpp substitution.cpp
  USES gpurr_fatbin gpurr_traces)

set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedFolder.cmake)
file(GLOB templates CONFIGURE_DEPENDS extract/folder/*)
add_custom_command(
  OUTPUT folder_templates.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/extract/folder -DOUTPUT=folder_templates.cpp -P ${embed}
  DEPENDS ${embed} ${templates})
gpurr_library(gpurr_extract
  SOURCES extract/capture.cpp extract/folder/reproducer.h extract/folder_writer.cpp extract/gpgpu_sim_form.cpp
          extract/gpgpu_sim_ptx.cpp extract/kernel_code.cpp extract/launch_source.cpp extract/needed_memory.cpp
          extract/noise.cpp ${CMAKE_CURRENT_BINARY_DIR}/folder_templates.cpp
  USES gpurr_fatbin gpurr_plan)

gpurr_library(gpurr_simulator
  SOURCES simulator/block_scheduler.cpp simulator/borrowed_times.cpp simulator/bottleneck.cpp simulator/contention.cpp
          simulator/cost_model.cpp simulator/deadlock.cpp simulator/expected_error.cpp
          simulator/grid.cpp simulator/measurements.cpp simulator/ranks.cpp
          simulator/profiled_schedule.cpp simulator/reach.cpp simulator/run_times.cpp simulator/running_kernel.cpp
          simulator/scaling.cpp simulator/simulation.cpp simulator/simulator.cpp simulator/simulator_backend.cpp
          simulator/sm_pool.cpp simulator/territory.cpp simulator/workload_queue.cpp
  USES gpurr_plan)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
get_filename_component(capnp_folder ${GPURR_CAPNP} DIRECTORY)
add_custom_command(
  OUTPUT ${generated}/worker.capnp.c++ ${generated}/worker.capnp.h
  COMMAND ${GPURR_CAPNP} compile -I${GPURR_capnp_INCLUDE} -I${PROJECT_SOURCE_DIR}/traces/format
          -o${capnp_folder}/capnpc-c++:${generated} --src-prefix=hardware/worker hardware/worker/worker.capnp
  DEPENDS hardware/worker/worker.capnp
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_library(gpurr_worker_schema STATIC ${generated}/worker.capnp.c++)
target_include_directories(gpurr_worker_schema SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(gpurr_worker_schema PUBLIC gpurr_schema)

# The caller's half of the hardware backend. It never loads the driver, so it needs no CUDA Toolkit.
gpurr_library(gpurr_hardware_backend
  SOURCES hardware/hardware_backend.cpp hardware/load/address_ranges.h hardware/load/displacement.cpp
          hardware/requirements.cpp
          hardware/worker/messages.cpp hardware/worker/worker_process.cpp
  USES gpurr_plan
  PRIVATELY gpurr_worker_schema)
set_source_files_properties(hardware/worker/worker_process.cpp PROPERTIES
  COMPILE_DEFINITIONS GPURR_HAS_WORKER=$<BOOL:${GPURR_HAS_CUDA}>)

if(GPURR_HAS_CUDA)
  gpurr_library(gpurr_hardware
    SOURCES hardware/issue/batch_runner.cpp hardware/issue/batches.cpp hardware/issue/block_watcher.cpp
            hardware/issue/condition_graphs.cpp hardware/issue/graph_chains.cpp hardware/issue/graph_upload.cpp
            hardware/issue/issuer.cpp hardware/issue/markers.cpp hardware/issue/qmd_editor.cpp
            hardware/issue/stand_in_stage.cpp hardware/issue/suspects.cpp hardware/verify/peers_memory.cpp
            hardware/load/address_space.cpp hardware/load/green_partitions.cpp hardware/load/loaded_code.cpp
            hardware/load/machine.cpp hardware/load/memory_image.cpp hardware/load/relocation.cpp
            hardware/load/textures.cpp hardware/measurement.cpp hardware/passes.cpp hardware/protocols.cpp
            hardware/step/memory_mirror.cpp hardware/step/stepper.cpp
            hardware/verify/outside_writes.cpp hardware/verify/samples.cpp hardware/verify/verifier.cpp
    USES gpurr_driver gpurr_fatbin gpurr_hardware_backend)

  # An extracted folder compiles these itself. They are compiled here too, for the warnings and the linter.
  add_library(gpurr_folder_programs OBJECT extract/folder/gpgpu_sim.cpp extract/folder/gpu.cpp)
  target_include_directories(gpurr_folder_programs SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gpurr_folder_programs PRIVATE gpurr_options)

  add_executable(gpurr-worker hardware/worker/main.cpp hardware/worker/session.cpp)
  target_link_libraries(gpurr-worker PRIVATE gpurr_hardware gpurr_hardware_backend gpurr_options)
endif()
