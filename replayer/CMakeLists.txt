gpurr_library(gpurr_plan
  SOURCES calibration.cpp hardware/requirements.cpp plan.cpp run_partitions.cpp side_by_side.cpp tolerance.cpp
  USES gpurr_traces)

gpurr_library(gpurr_substitution
  SOURCES substitution.cpp
  USES gpurr_fatbin gpurr_traces)

gpurr_library(gpurr_simulator
  SOURCES simulator/block_scheduler.cpp simulator/borrowed_times.cpp simulator/cost_model.cpp simulator/deadlock.cpp simulator/grid.cpp
          simulator/measurements.cpp simulator/run_times.cpp simulator/running_kernel.cpp simulator/scaling.cpp
          simulator/simulation.cpp simulator/simulator.cpp simulator/sm_pool.cpp simulator/workload_queue.cpp
  USES gpurr_plan)

if(GPURR_HAS_CUDA)
  gpurr_library(gpurr_hardware
    SOURCES hardware/address_space.cpp hardware/batch_runner.cpp hardware/batches.cpp hardware/block_watcher.cpp
            hardware/graph_chains.cpp hardware/hardware.cpp hardware/issuer.cpp hardware/loaded_code.cpp
            hardware/machine.cpp hardware/markers.cpp hardware/measurement.cpp hardware/memory_image.cpp
            hardware/passes.cpp hardware/qmd_editor.cpp hardware/relocation.cpp hardware/supervisor.cpp
            hardware/textures.cpp hardware/verifier.cpp
    USES gpurr_plan
    PRIVATELY gpurr_driver gpurr_fatbin)
endif()
