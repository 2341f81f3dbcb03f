# How every target of the project is compiled and linked.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(GPURR_CCACHE ccache)
if(GPURR_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${GPURR_CCACHE})
endif()

add_library(gpurr_options INTERFACE)
# Contraction is off so that a simulation gives the same nanoseconds on every CPU.
target_compile_options(gpurr_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CXX>:-ffunction-sections;-fdata-sections;-ffp-contract=off>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${GPURR_WERROR}>>:-Werror>")
# GCC 12 sees overlapping copies and uninitialised optionals inside its own library (GCC bugs 105329, 80635).
target_compile_options(gpurr_options INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
# That library also calls its own deprecated functions, and clang says so.
target_compile_options(gpurr_options INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>")
# Binaries travel to GPU machines that have none of the build's packages. But ASan must see the stack being unwound.
target_link_options(gpurr_options INTERFACE
  -static-libstdc++ $<$<NOT:$<CONFIG:Sanitized>>:-static-libgcc> LINKER:--gc-sections)
# GCC would otherwise optimise at link time wherever it finds objects that allow it.
target_link_options(gpurr_options INTERFACE
  "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:INTERPROCEDURAL_OPTIMIZATION_RELEASE>>>:-fno-lto>")

# gpurr_library(NAME SOURCES ... [USES ...] [PRIVATELY ...])
# A library may include the headers of both lists. Those that use it may include the headers of its USES too.
function(gpurr_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES;PRIVATELY" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  gpurr_expose_folder(${name} PUBLIC)
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATELY} $<BUILD_INTERFACE:gpurr_options>)
endfunction()

# Lets a target write #include "folder/..." for the top-level folder that defines it.
function(gpurr_expose_folder target scope)
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX MATCH "^[^/]+" folder ${relative})
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${root}>)
endfunction()

# The project's libraries that a target links, and those that the given property of each leads to.
function(gpurr_libraries_of target property result)
  get_target_property(waiting ${target} LINK_LIBRARIES)
  set(found "")
  while(waiting)
    list(POP_FRONT waiting library)
    if(NOT TARGET ${library} OR library MATCHES "::" OR library IN_LIST found)
      continue()
    endif()
    list(APPEND found ${library})
    get_target_property(more ${library} ${property})
    if(more)
      list(APPEND waiting ${more})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Makes a shared library fit to be loaded into other people's programs: it exports what the map names and nothing else.
function(gpurr_export_only target map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map} BUILD_WITH_INSTALL_RPATH ON)
  target_link_libraries(${target} PRIVATE gpurr_options)
  target_link_options(${target} PRIVATE
    LINKER:-Bsymbolic,--exclude-libs,ALL,--version-script=${map},-z,defs,-z,nodelete)
endfunction()

function(gpurr_pose_as_driver target)
  gpurr_export_only(${target} ${PROJECT_SOURCE_DIR}/cmake/driver_exports.map)
  set_target_properties(${target} PROPERTIES NO_SONAME ON)
  target_link_options(${target} PRIVATE LINKER:-soname,libcuda.so.1)
endfunction()
