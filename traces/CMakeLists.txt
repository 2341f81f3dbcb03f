set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
get_filename_component(capnp_folder ${GPURR_CAPNP} DIRECTORY)
add_custom_command(
  OUTPUT ${generated}/trace.capnp.c++ ${generated}/trace.capnp.h
  COMMAND ${GPURR_CAPNP} compile -I${GPURR_capnp_INCLUDE} -o${capnp_folder}/capnpc-c++:${generated} trace.capnp
  DEPENDS trace.capnp
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_library(gpurr_schema STATIC ${generated}/trace.capnp.c++)
target_include_directories(gpurr_schema SYSTEM PUBLIC ${generated})
target_link_libraries(gpurr_schema PUBLIC external::capnp)

gpurr_library(gpurr_traces
  SOURCES blob_pipeline.cpp blob_store.cpp chunks.cpp content.cpp decode.cpp encode.cpp ordering.cpp outline.cpp
          output_file.cpp reader.cpp recorded_times.cpp run.cpp run_records.cpp trace.cpp trim.cpp validator.cpp
          workload.cpp writer.cpp
  USES gpurr_gpu
  PRIVATELY gpurr_schema external::xxhash external::zstd)

gpurr_library(gpurr_import
  SOURCES import/import.cpp import/profile_events.cpp import/profile_order.cpp import/profile_trace.cpp
          import/scenario.cpp
  USES gpurr_traces
  PRIVATELY gpurr_devices gpurr_json)
