set(programs ${PROJECT_BINARY_DIR}/test-programs)

gpurr_library(gpurr_test_h100
  SOURCES support/h100.cpp
  USES gpurr_gpu
  PRIVATELY nlohmann_json::nlohmann_json)
target_compile_definitions(gpurr_test_h100 PRIVATE GPURR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(GPURR_HAS_CUDA)
  add_library(stand_in SHARED stand_in/stand_in.cpp)
  gpurr_pose_as_driver(stand_in)
  set_target_properties(stand_in PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
  target_link_libraries(stand_in PRIVATE gpurr_virtual_device gpurr_test_h100)

  gpurr_nvcc(${programs}/kernels.ptx programs/kernels.cu -ptx -arch=compute_75)
  add_executable(scenarios programs/harness.cpp programs/scenarios.cpp)
  gpurr_expose_folder(scenarios PRIVATE)
  # Without a run path, so that LD_LIBRARY_PATH chooses between a real driver and the stand-in.
  set_target_properties(scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs} SKIP_BUILD_RPATH ON)
  target_link_libraries(scenarios PRIVATE CUDA::cuda_driver Threads::Threads gpurr_options)
endif()
