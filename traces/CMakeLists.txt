set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
get_filename_component(capnp_folder ${GPURR_CAPNP} DIRECTORY)
add_custom_command(
  OUTPUT ${generated}/trace.capnp.c++ ${generated}/trace.capnp.h
  COMMAND ${GPURR_CAPNP} compile -I${GPURR_capnp_INCLUDE} -o${capnp_folder}/capnpc-c++:${generated}
          --src-prefix=format format/trace.capnp
  DEPENDS format/trace.capnp
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_library(gpurr_schema STATIC ${generated}/trace.capnp.c++)
target_include_directories(gpurr_schema SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(gpurr_schema PUBLIC external::capnp)

gpurr_library(gpurr_traces
  SOURCES format/blob_pipeline.cpp format/blob_store.cpp format/chunks.cpp format/decode.cpp format/diagnostic_codec.cpp
          format/encode.cpp format/is_trace.cpp format/output_file.cpp format/reader.cpp format/run_records.cpp
          format/trace_names.cpp format/validator.cpp format/writer.cpp
          model/content.cpp model/exit_status.cpp model/launch_numbers.cpp model/launch_span.cpp model/ordering.cpp
          model/outline.cpp model/recorded_times.cpp model/rule_text.cpp model/run.cpp model/trace.cpp
          model/trace_saver.cpp model/trace_scan.cpp model/trim.cpp model/workload.cpp
  USES gpurr_gpu
  PRIVATELY gpurr_schema external::xxhash external::zstd)

gpurr_library(gpurr_import
  SOURCES import/file_kind.cpp import/import.cpp
          import/formats/examiner.cpp import/formats/examiner_benchmarks.cpp
          import/formats/json_file.cpp import/formats/nsight_devices.cpp
          import/formats/nsight_export.cpp import/formats/nsight_report.cpp import/formats/pytorch.cpp
          import/formats/scenario.cpp import/formats/xla.cpp
          import/profile/choice.cpp import/profile/events.cpp import/profile/order.cpp import/profile/ranges.cpp
          import/profile/schedule.cpp import/profile/times.cpp import/profile/trace.cpp
  USES gpurr_traces
  PRIVATELY gpurr_database gpurr_devices gpurr_json)
