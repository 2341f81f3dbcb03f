cmake_minimum_required(VERSION 3.25)
project(gpurr VERSION 0.1.0 DESCRIPTION "Record and replay for CUDA" LANGUAGES C CXX)

option(GPURR_WERROR "Treat compiler warnings as errors" OFF)
option(GPURR_TESTS "Build the tests" ON)
option(GPURR_CUDA "Build the recorder and the hardware backend if a CUDA Toolkit is found" ON)

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Llvm.cmake)
include(cmake/Nvcc.cmake)

add_subdirectory(support)
add_subdirectory(fatbin)
add_subdirectory(gpu)
add_subdirectory(traces)
if(GPURR_HAS_CUDA)
  add_subdirectory(driver)
  add_subdirectory(virtual_device)
  add_subdirectory(recorder)
  add_subdirectory(examples)
endif()
add_subdirectory(replayer)
add_subdirectory(analysis)
add_subdirectory(api)
add_subdirectory(reports)
add_subdirectory(cli)

# All but the tests.
add_custom_target(programs)
add_dependencies(programs gpurr)
if(GPURR_HAS_CUDA)
  add_dependencies(programs nvcc_heat nvcc_heat-shared)
endif()

include(cmake/Install.cmake)

if(GPURR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Layers.cmake)
