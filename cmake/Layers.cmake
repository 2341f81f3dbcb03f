# A target may include only the headers of the libraries that it links, and of those that they use publicly. The include
# path cannot enforce that between libraries of one top-level folder, so check_layers.py does, on every build.
# Include this file once all targets are defined.

find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(gpurr_targets_under folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner ${folders})
    gpurr_targets_under(${inner} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

function(gpurr_check_layers)
  gpurr_targets_under(${PROJECT_SOURCE_DIR} targets)
  set(listing ${PROJECT_BINARY_DIR}/layers.txt)
  add_custom_target(layers
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_layers.py ${PROJECT_SOURCE_DIR} ${listing}
    COMMENT "Checking the layering")
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|INTERFACE")
      continue()
    endif()
    add_dependencies(${target} layers)
    gpurr_libraries_of(${target} INTERFACE_LINK_LIBRARIES usable)
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources EXCLUDE REGEX "^[/$]")
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    list(TRANSFORM sources PREPEND ${folder}/)
    string(APPEND lines "${target}|${usable}|${sources}\n")
  endforeach()
  file(WRITE ${listing} "${lines}")
endfunction()

gpurr_check_layers()
