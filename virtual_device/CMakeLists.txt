# Objects, so that the library it is built into keeps the entry points although nothing there calls them.
add_library(gpurr_virtual_device OBJECT
  api_code.cpp api_context.cpp api_device.cpp api_graphs.cpp
  api_green.cpp api_memory.cpp api_sharing.cpp api_streams.cpp code.cpp
  gpu.cpp memory.cpp
  queues.cpp)
target_sources(gpurr_virtual_device PRIVATE api_arrays.cpp api_graph_launch.cpp api_settings.cpp graph.cpp)
set_target_properties(gpurr_virtual_device PROPERTIES CXX_VISIBILITY_PRESET default)
gpurr_expose_folder(gpurr_virtual_device PUBLIC)
target_link_libraries(gpurr_virtual_device PUBLIC gpurr_driver gpurr_fatbin PRIVATE gpurr_options)
