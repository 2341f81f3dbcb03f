# What `record --virtual` puts in place of NVIDIA's driver and runtime.
set(folder ${PROJECT_BINARY_DIR}/lib/virtual)

add_library(gpurr-virtual-driver SHARED configuration.cpp unsupported_driver_calls.cpp)
gpurr_expose_folder(gpurr-virtual-driver PRIVATE)
gpurr_pose_as_driver(gpurr-virtual-driver)
target_link_libraries(gpurr-virtual-driver PRIVATE gpurr_virtual_device gpurr_devices gpurr_startup)

# Every call in the toolkit's headers gets an entry point, so that any program starts.
find_file(GPURR_RUNTIME_HEADER cuda_runtime_api.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${GPURR_RUNTIME_HEADER} declarations REGEX "CUDARTAPI +cuda[A-Za-z0-9_]+ *\\(")
string(REGEX MATCHALL "CUDARTAPI +cuda[A-Za-z0-9_]+" calls "${declarations}")
list(TRANSFORM calls REPLACE "CUDARTAPI +|_v[23]$|_ptsz$|_ptds$" "")
list(TRANSFORM calls REPLACE "_v[23]$" "")
list(APPEND calls cudaProfilerStart cudaProfilerStop cudaThreadExit cudaThreadSynchronize __cudaLaunchKernel)
list(REMOVE_DUPLICATES calls)
list(TRANSFORM calls REPLACE "^(.+)$" "GPURR_CALL(\\1)\n")
string(JOIN "" rows ${calls})
file(CONFIGURE OUTPUT generated/runtime_calls.inc CONTENT "@rows@" @ONLY)

add_library(gpurr-virtual-runtime SHARED
  runtime/code.cpp runtime/device.cpp runtime/every_call.cpp runtime/memory.cpp runtime/runtime.cpp runtime/streams.cpp)
gpurr_expose_folder(gpurr-virtual-runtime PRIVATE)
gpurr_export_only(gpurr-virtual-runtime ${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map)
target_include_directories(gpurr-virtual-runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
# It needs libcuda.so.1 by that name, which at run time is the recorder.
target_link_libraries(gpurr-virtual-runtime PRIVATE gpurr-virtual-driver external::cuda_headers ${CMAKE_DL_LIBS})

set_target_properties(gpurr-virtual-driver gpurr-virtual-runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
