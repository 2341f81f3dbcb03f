gpurr_library(gpurr_driver
  SOURCES arrays.cpp block_stubs.cpp builtin_kernels.cpp call_arguments.cpp context.cpp discovery.cpp kernel_in_graph.cpp
          driver.cpp green_contexts.cpp monitor.cpp qmd_subscription.cpp stand_in_kernels.cpp
  USES gpurr_gpu external::cuda_headers ${CMAKE_DL_LIBS})

add_library(gpurr-mask SHARED mask/exports.cpp mask/fence_rules.cpp mask/masks.cpp mask/range_fences.cpp)
target_include_directories(gpurr-mask PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/mask/include>)
target_link_libraries(gpurr-mask PRIVATE gpurr_driver)
gpurr_export_only(gpurr-mask ${CMAKE_CURRENT_SOURCE_DIR}/mask/exports.map)

# In a folder of its own, so that it shadows the original only for those who ask for it.
add_library(smctrl SHARED mask/libsmctrl/libsmctrl.cpp)
target_include_directories(smctrl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/mask/libsmctrl>)
target_link_libraries(smctrl PRIVATE gpurr-mask)
gpurr_export_only(smctrl ${CMAKE_CURRENT_SOURCE_DIR}/mask/exports.map)
set_target_properties(smctrl PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/libsmctrl INSTALL_RPATH "$ORIGIN/..")

# For programs that link the original's archive. They need -lgpurr-mask too, since a process can have only one set of masks.
add_library(smctrl-static STATIC mask/libsmctrl/libsmctrl.cpp)
target_compile_options(smctrl-static PRIVATE -fno-exceptions)
target_link_libraries(smctrl-static PRIVATE gpurr-mask gpurr_options)
set_target_properties(smctrl-static PROPERTIES
  OUTPUT_NAME smctrl ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/libsmctrl)
add_dependencies(smctrl smctrl-static)
