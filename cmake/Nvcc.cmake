# gpurr_nvcc(OUTPUT SOURCE [FLAGS...]) builds one file with nvcc. CMake's own CUDA support is not used, since the few
# CUDA files here are inputs to gpurr: each wants exact flags, and none is linked with the rest.
function(gpurr_nvcc output source)
  get_filename_component(name ${output} NAME)
  get_filename_component(folder ${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  if(GPURR_WERROR)
    set(strict -Werror all-warnings -Xcompiler -Werror)
  endif()
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -Xcompiler -Wall,-Wextra ${strict} -I${PROJECT_SOURCE_DIR}
            -MD -MF ${CMAKE_CURRENT_BINARY_DIR}/${name}.d ${ARGN} ${source} -o ${output}
    DEPENDS ${source}
    DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/${name}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Building ${name} with nvcc")
  add_custom_target(nvcc_${name} ALL DEPENDS ${output})
endfunction()
