gpurr_library(gpurr_plan
  SOURCES calibration.cpp hardware/requirements.cpp plan/plan.cpp plan/run_partitions.cpp plan/side_by_side.cpp tolerance.cpp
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
    SOURCES hardware/load/address_space.cpp hardware/issue/batch_runner.cpp hardware/issue/batches.cpp hardware/issue/block_watcher.cpp
            hardware/issue/graph_chains.cpp hardware/hardware.cpp hardware/issue/issuer.cpp hardware/load/loaded_code.cpp
            hardware/load/machine.cpp hardware/issue/markers.cpp hardware/measurement.cpp hardware/load/memory_image.cpp
            hardware/passes.cpp hardware/issue/qmd_editor.cpp hardware/load/relocation.cpp hardware/worker/supervisor.cpp
            hardware/load/textures.cpp hardware/verify/verifier.cpp
    USES gpurr_plan
    PRIVATELY gpurr_driver gpurr_fatbin)
endif()
