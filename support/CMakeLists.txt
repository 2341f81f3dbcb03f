gpurr_library(gpurr_support
  SOURCES child_process.cpp destination.cpp diagnostics.cpp error.cpp file.cpp format.cpp installation.cpp mapping.cpp
          options.cpp paged_vector.cpp phrase.cpp process.cpp scratch_file.cpp sink.cpp temporaries.cpp
          interruption.cpp job_rank.cpp recorded_environment.cpp text.cpp units.cpp
  USES Threads::Threads)
# Only format.cpp compiles fmt's implementation; everything else needs its small core header.
target_include_directories(gpurr_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)

gpurr_library(gpurr_json
  SOURCES json_erasure.cpp json_reader.cpp json_value.cpp json_writer.cpp
  USES gpurr_support
  PRIVATELY external::rapidjson external::zlib)

gpurr_library(gpurr_database SOURCES database.cpp USES gpurr_support PRIVATELY external::sqlite)
