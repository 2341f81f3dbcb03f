# find_package(gpurr) gives gpurr::mask and gpurr::smctrl, which need nothing else.
# find_package(gpurr COMPONENTS library) also gives gpurr::api and gpurr::reports, which need the packages that gpurr
# was built with.

include(${CMAKE_CURRENT_LIST_DIR}/gpurr-masks.cmake OPTIONAL)

if("library" IN_LIST gpurr_FIND_COMPONENTS AND NOT TARGET gpurr::api)
  enable_language(C)  # LLVM's package tries C compilations
  include(${CMAKE_CURRENT_LIST_DIR}/Linked.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/Llvm.cmake)
  # Only gpurr's own sources include these.
  foreach(gpurr_headers rapidjson toml)
    add_library(external::${gpurr_headers} INTERFACE IMPORTED)
  endforeach()
  include(${CMAKE_CURRENT_LIST_DIR}/gpurr-library.cmake)

  # Tells the library where gpurr-worker, gpurr-collector and the recorder are.
  get_filename_component(gpurr_folder "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/gpurr_folder.cpp" @ONLY
       CONTENT [=[namespace gpurr { [[gnu::weak]] const char* packageFolder() { return R"path(@gpurr_folder@)path"; } }]=])
  target_sources(gpurr::api INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/gpurr_folder.cpp")
  # The demangler's callback form is only in the static C++ library. The shared one comes first, and supplies all else.
  target_link_libraries(gpurr::gpu INTERFACE stdc++ supc++)
  # Some archives also hold code for link-time optimisation, which only the compiler that made them can read.
  target_link_options(gpurr::api INTERFACE -fno-lto)
endif()
