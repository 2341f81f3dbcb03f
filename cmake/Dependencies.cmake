# Third-party libraries and tools that the build needs.

include(${CMAKE_CURRENT_LIST_DIR}/Linked.cmake)

find_package(CLI11 REQUIRED)
find_program(GPURR_CAPNP capnp REQUIRED)

# Cap'n Proto 0.9 has two comparison operators that clang rejects in C++20 and that nothing here uses.
set(unwanted "\ninline bool operator[=!]=\\(const char\\* a, const Text::Builder[^\n]*")
file(READ ${GPURR_capnp_INCLUDE}/capnp/blob.h header)
if(header MATCHES "${unwanted}")
  set(mended ${PROJECT_BINARY_DIR}/mended)
  file(COPY ${GPURR_capnp_INCLUDE}/capnp DESTINATION ${mended} PATTERN blob.h EXCLUDE)
  string(REGEX REPLACE "${unwanted}" "" header "${header}")
  file(CONFIGURE OUTPUT ${mended}/capnp/blob.h CONTENT "@header@" @ONLY)
  target_include_directories(external::capnp SYSTEM BEFORE INTERFACE ${mended})
endif()

find_path(GPURR_rapidjson_INCLUDE rapidjson/reader.h REQUIRED)
add_library(external::rapidjson INTERFACE IMPORTED)
target_include_directories(external::rapidjson SYSTEM INTERFACE ${GPURR_rapidjson_INCLUDE})

# As headers only: Debian's package has no static archive.
find_path(GPURR_TOML_INCLUDE toml++/toml.h REQUIRED)
add_library(external::toml INTERFACE IMPORTED)
target_include_directories(external::toml SYSTEM INTERFACE ${GPURR_TOML_INCLUDE})

# Only the toolkit's headers are used: the driver is loaded at run time.
set(GPURR_HAS_CUDA OFF)
if(GPURR_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
  set(GPURR_HAS_CUDA ${CUDAToolkit_FOUND})
endif()
if(GPURR_HAS_CUDA)
  add_library(external::cuda_headers INTERFACE IMPORTED)
  target_include_directories(external::cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  message(STATUS "CUDA Toolkit ${CUDAToolkit_VERSION}: building everything")
else()
  message(STATUS "No CUDA Toolkit 12.4 or newer: building without the recorder and the hardware backend")
endif()
