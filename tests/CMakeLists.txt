set(programs ${PROJECT_BINARY_DIR}/test-programs)

gpurr_library(gpurr_test_h100
  SOURCES support/h100.cpp
  USES gpurr_devices)
target_compile_definitions(gpurr_test_h100 PRIVATE GPURR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(GPURR_HAS_CUDA)
  add_library(stand_in SHARED stand_in/peers.cpp stand_in/stand_in.cpp)
  gpurr_pose_as_driver(stand_in)
  set_target_properties(stand_in PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
  target_link_libraries(stand_in PRIVATE gpurr_virtual_device gpurr_test_h100)
  add_library(stand_in_nvml SHARED stand_in/nvml.cpp)
  set_target_properties(stand_in_nvml PROPERTIES
    OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
  target_link_libraries(stand_in_nvml PRIVATE gpurr_options)

  gpurr_nvcc(${programs}/kernels.ptx programs/kernels.cu -ptx -arch=compute_75)
  gpurr_nvcc(${programs}/resource_kernels.ptx programs/resource_kernels.cu -ptx -arch=compute_75)
  gpurr_nvcc(${programs}/resource_kernels.cubin programs/resource_kernels.cu -cubin -arch=sm_90)
  gpurr_nvcc(${programs}/rebuilt.ptx programs/kernels.cu -ptx -arch=compute_75 -DGPURR_REBUILT)
  gpurr_nvcc(${programs}/librebuilt.so programs/kernels.cu -shared -Xcompiler -fPIC -arch=sm_90 -DGPURR_REBUILT)

  add_executable(scenarios programs/basic_scenarios.cpp programs/graph_scenarios.cpp programs/harness.cpp
                           programs/harm_scenarios.cpp programs/mask_scenarios.cpp programs/result_scenarios.cpp
                           programs/scenarios.cpp programs/service_scenarios.cpp)
  target_sources(scenarios PRIVATE programs/graph_node_scenarios.cpp programs/live_scenarios.cpp
                                   programs/model_scenarios.cpp programs/rank_scenarios.cpp
                                   programs/resource_scenarios.cpp)
  gpurr_expose_folder(scenarios PRIVATE)
  # The run path has no driver, so that LD_LIBRARY_PATH chooses between a real one and the stand-in.
  set_target_properties(scenarios PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${programs} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib:$ORIGIN/../lib/libsmctrl")
  target_link_libraries(scenarios PRIVATE CUDA::cuda_driver gpurr_driver gpurr-mask smctrl gpurr_options)
  # Some scenarios call what only a real driver has.
  target_link_options(scenarios PRIVATE LINKER:-z,lazy)

  # Two libraries with a kernel of one name, and a program that opens both.
  set(shared_runtime -cudart shared -arch=compute_75 -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR})
  foreach(twin 1 2)
    gpurr_nvcc(${programs}/libtwin${twin}.so programs/twin.cu ${shared_runtime} -shared -Xcompiler -fPIC -DTWIN=${twin})
  endforeach()
  set(for_hopper -cudart shared -gencode arch=compute_90,code=sm_90)
  gpurr_nvcc(${programs}/runtime-calls programs/runtime_calls.cu ${for_hopper})
  gpurr_nvcc(${programs}/runtime-calls-lean programs/runtime_calls.cu ${for_hopper} -DHUNGER=8)
  gpurr_nvcc(${programs}/flushes-at-exit programs/flushes_at_exit.cu ${shared_runtime} -gencode
    arch=compute_90,code=sm_90)
  gpurr_nvcc(${programs}/dependent-launch programs/dependent_launch.cu -arch=sm_90)
  gpurr_nvcc(${programs}/dynamic-parallelism programs/dynamic_parallelism.cu -arch=sm_90 -rdc=true)
  gpurr_nvcc(${programs}/dynamic-parallelism-shared programs/dynamic_parallelism.cu ${for_hopper} -rdc=true)
  gpurr_nvcc(${programs}/corpus-native corpus/programs/native.cu -arch=sm_90)
  gpurr_nvcc(${programs}/corpus-probes corpus/programs/probes.cu -arch=sm_90)
  gpurr_nvcc(${programs}/corpus-random-cases corpus/programs/random_cases.cu -arch=sm_90 -Xlinker -rpath,\\$$ORIGIN/../lib
    -I${PROJECT_SOURCE_DIR}/driver/mask/include -L${PROJECT_BINARY_DIR}/lib -lgpurr-mask)
  add_dependencies(nvcc_corpus-random-cases gpurr-mask)
  add_executable(needs-cublas programs/needs_cublas.cpp)
  set_target_properties(needs-cublas PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
  target_link_libraries(needs-cublas PRIVATE gpurr_options ${CMAKE_DL_LIBS})

  add_executable(twins programs/twins.cpp)
  set_target_properties(twins PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
  target_link_libraries(twins PRIVATE gpurr_options ${CMAKE_DL_LIBS})
endif()

find_package(Catch2 REQUIRED)
# The tests read JSON with another library than the one that wrote it.
find_package(nlohmann_json REQUIRED)
include(Catch)

gpurr_library(gpurr_test_support
  SOURCES support/main.cpp support/sandbox.cpp support/sketch.cpp
  USES gpurr_test_h100 gpurr_plan Catch2::Catch2 nlohmann_json::nlohmann_json)

function(gpurr_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
  target_link_libraries(${name} PRIVATE gpurr_test_support gpurr_options ${arg_USES})
  add_dependencies(${name} gpurr)
endfunction()

gpurr_tests(offline-tests
  SOURCES
    analysis/compare/alignment_test.cpp analysis/compare/causes_test.cpp analysis/compare/comparison_test.cpp
    analysis/compare/random_changes_test.cpp analysis/summary/run_listing_test.cpp
    analysis/summary/statistics_test.cpp analysis/sweep/sweep_test.cpp
    cli/accidents_test.cpp cli/answers_test.cpp cli/commands_test.cpp cli/habits_test.cpp cli/replay_test.cpp
    cli/splits_test.cpp
    fatbin/ptx_test.cpp
    gpu/kernel_name_test.cpp gpu/partition_test.cpp gpu/qmd_test.cpp
    replayer/extract/gpgpu_sim_ptx_test.cpp
    replayer/backend_test.cpp replayer/plan/plan_test.cpp replayer/plan/priorities_test.cpp
    replayer/simulator/expected_error_test.cpp replayer/simulator/laws_test.cpp replayer/simulator/profiles_test.cpp
    replayer/simulator/scheduling_test.cpp replayer/simulator/timing_test.cpp replayer/spread_test.cpp
    replayer/tolerance_test.cpp
    support/recorded_environment_test.cpp
    support/diagnostics_test.cpp support/json_writer_test.cpp support/paged_vector_test.cpp support/text_test.cpp
    traces/format/format_test.cpp traces/format/golden_test.cpp traces/format/output_file_test.cpp
    traces/model/ordering_test.cpp traces/model/outline_test.cpp
    traces/model/rule_text_test.cpp traces/model/trim_test.cpp traces/model/workload_test.cpp
  USES gpurr_analysis gpurr_api gpurr_fatbin gpurr_import gpurr_json gpurr_simulator)
catch_discover_tests(offline-tests PROPERTIES LABELS offline)

gpurr_tests(import-tests
  SOURCES traces/import/any_file_test.cpp traces/import/examiner_test.cpp traces/import/import_test.cpp
          traces/import/nsight_test.cpp traces/import/pytorch_test.cpp traces/import/xla_test.cpp
  USES gpurr_devices gpurr_import gpurr_json gpurr_simulator external::sqlite)
catch_discover_tests(import-tests PROPERTIES LABELS offline)

add_executable(corpus replayer/simulator/corpus/fit.cpp replayer/simulator/corpus/main.cpp
                      replayer/simulator/corpus/programs.cpp)
set_target_properties(corpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
target_link_libraries(corpus PRIVATE gpurr_simulator gpurr_test_h100 gpurr_options)
add_test(NAME "the simulator predicts the programs that it was not fitted to" COMMAND corpus)
set_tests_properties("the simulator predicts the programs that it was not fitted to" PROPERTIES LABELS offline)

add_test(NAME "the simulator is as accurate as the docs say"
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/replayer/simulator/benchmark_accuracy.py $<TARGET_FILE:gpurr>)
set_tests_properties("the simulator is as accurate as the docs say" PROPERTIES LABELS offline)

function(gpurr_streaming_check kind label)
  set(name "dump, trim and export stream a ${kind} trace")
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/scale/check_streaming.py $<TARGET_FILE:gpurr>
    ${kind})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
endfunction()
gpurr_streaming_check(replayed offline)

add_test(NAME "no library spells a flag" COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/check_flags.py)
set_tests_properties("no library spells a flag" PROPERTIES LABELS offline)

set(skipped 77)
add_subdirectory(fatbin)
add_subdirectory(fuzz)
# The package test builds the example as a user would. It is compiled here too, for the warnings and the linter.
add_library(gpurr_sweep_example OBJECT ${PROJECT_SOURCE_DIR}/examples/sweep/sweep.cpp)
target_link_libraries(gpurr_sweep_example PRIVATE gpurr_api gpurr_options)
add_test(NAME "the package works where it is unpacked" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR})
set_tests_properties("the package works where it is unpacked" PROPERTIES LABELS offline)
add_test(NAME "an include against the layering fails the build" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/check)
set_tests_properties("an include against the layering fails the build" PROPERTIES LABELS offline)
add_subdirectory(reports)
add_subdirectory(release)
if(GPURR_PYTHON)
  add_subdirectory(python)
endif()
if(NOT GPURR_HAS_CUDA)
  foreach(label stand-in gpu)
    add_test(NAME "${label}: not built without the CUDA Toolkit" COMMAND sh -c "exit ${skipped}")
    set_tests_properties("${label}: not built without the CUDA Toolkit" PROPERTIES LABELS ${label} SKIP_RETURN_CODE ${skipped})
  endforeach()
  return()
endif()

gpurr_tests(driver-tests
  SOURCES
    analysis/diverge/diverge_test.cpp
    api/host_process_test.cpp api/record_test.cpp
    driver/masks_test.cpp
    fatbin/callers_test.cpp
    gpu/occupancy_test.cpp
    recorder/call_table_test.cpp recorder/collector_test.cpp recorder/dry_run_test.cpp recorder/harm_test.cpp
    recorder/graphs_test.cpp recorder/production_test.cpp recorder/recording_test.cpp recorder/resources_test.cpp
    recorder/live_test.cpp recorder/other_gpus_test.cpp recorder/reruns_test.cpp recorder/windows_test.cpp
    recorder/nccl_work_test.cpp recorder/ranks_test.cpp recorder/staging_test.cpp recorder/timestamp_slots_test.cpp
    replayer/calibrate_test.cpp replayer/hardware/fault_test.cpp replayer/hardware/gpu_test.cpp
    replayer/hardware/hardware_test.cpp
    replayer/hardware/partitions_test.cpp replayer/hardware/verification_test.cpp replayer/hardware/worker_test.cpp
    replayer/extract/extract_test.cpp replayer/substitution_test.cpp
  # The channel follows its users, so that it is linked once. Its archive's index has symbols that only link-time
  # optimisation defines, for which a second pass would load a member again.
  USES gpurr_api gpurr_collector gpurr_fatbin gpurr_nccl_work gpurr_channel gpurr_driver)

add_library(unruly_objects OBJECT programs/harness.cpp programs/unruly.cpp)
gpurr_expose_folder(unruly_objects PRIVATE)
target_link_libraries(unruly_objects PUBLIC CUDA::cuda_driver gpurr_options)
function(gpurr_unruly name)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs} BUILD_WITH_INSTALL_RPATH ON)
  target_link_libraries(${name} PRIVATE unruly_objects ${ARGN})
  add_dependencies(driver-tests ${name})
endfunction()
gpurr_unruly(unruly)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitized)
  gpurr_unruly(unruly-asan -fsanitize=address)
endif()
gpurr_streaming_check(recorded stand-in)

list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
set_source_files_properties(recorder/call_table_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "GPURR_CUDA_INCLUDE=\"${cuda_include}\";GPURR_DRIVER_STUB=\"${CUDA_cuda_driver_LIBRARY}\"")
set_property(SOURCE replayer/extract/extract_test.cpp replayer/substitution_test.cpp
  PROPERTY COMPILE_DEFINITIONS GPURR_CUDA_HOME="${CUDAToolkit_BIN_DIR}/..")
math(EXPR toolkit "${CUDAToolkit_VERSION_MAJOR} * 100 + ${CUDAToolkit_VERSION_MINOR}")
set_property(SOURCE recorder/dry_run_test.cpp PROPERTY COMPILE_DEFINITIONS GPURR_TOOLKIT_VERSION=${toolkit})
if(CUDA_cublas_LIBRARY)
  set_property(SOURCE recorder/dry_run_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS GPURR_CUBLAS="${CUDA_cublas_LIBRARY}")
endif()
catch_discover_tests(driver-tests TEST_SPEC "~[gpu]" PROPERTIES LABELS stand-in)

set(on_gpu LABELS gpu SKIP_RETURN_CODE ${skipped} RESOURCE_LOCK gpu ENVIRONMENT GPURR_TEST_ON_GPU=1)
catch_discover_tests(driver-tests TEST_SPEC "[gpu],[any-driver]" TEST_PREFIX "gpu: " PROPERTIES ${on_gpu})
add_test(NAME "gpu: PyTorch steps record and replay"
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/workloads/check.py $<TARGET_FILE:gpurr>)
set_tests_properties("gpu: PyTorch steps record and replay" PROPERTIES ${on_gpu})
