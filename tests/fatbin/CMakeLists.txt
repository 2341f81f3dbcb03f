gpurr_library(gpurr_test_forge
  SOURCES forge.cpp
  USES gpurr_fatbin
  PRIVATELY external::lz4 external::zlib external::zstd)

gpurr_tests(fatbin-tests
  SOURCES commands_test.cpp compare_test.cpp compatibility_test.cpp corruption_test.cpp reading_test.cpp wheels_test.cpp
  USES gpurr_code_files gpurr_test_forge)
catch_discover_tests(fatbin-tests PROPERTIES LABELS offline)

# The expected figures, and some of the flags, are those of nvcc 13.
if(NOT GPURR_HAS_CUDA OR NOT CUDAToolkit_VERSION_MAJOR EQUAL 13)
  set(name "fat binaries from nvcc: not built without the CUDA Toolkit 13")
  add_test(NAME ${name} COMMAND sh -c "exit ${skipped}")
  set_tests_properties(${name} PROPERTIES LABELS offline SKIP_RETURN_CODE ${skipped})
  return()
endif()

gpurr_tests(specimen-tests SOURCES specimens_test.cpp)
catch_discover_tests(specimen-tests PROPERTIES LABELS offline)
add_dependencies(specimen-tests stand_in)

set(specimens ${programs}/specimens)
function(gpurr_specimen name)
  gpurr_nvcc(${specimens}/${name} specimens.cu ${ARGN})
  add_dependencies(specimen-tests nvcc_${name})
endfunction()

foreach(mode none speed balance size)
  gpurr_specimen(${mode}.fatbin -fatbin -arch=sm_90 --compress-mode=${mode})
endforeach()
gpurr_specimen(lz4.fatbin -fatbin -arch=sm_90 --compress-mode=speed -Xfatbin -compress-all)
gpurr_specimen(debug.fatbin -fatbin -arch=sm_90 -G)
gpurr_specimen(exact.cubin -cubin -arch=sm_90a)
gpurr_specimen(family.cubin -cubin -arch=sm_100f)
gpurr_specimen(text.ptx -ptx -arch=compute_80)
gpurr_specimen(lto.o -dc -gencode arch=compute_90,code=lto_90)
gpurr_specimen(rdc.o -dc -arch=sm_90)
gpurr_specimen(rdc-program -rdc=true -arch=sm_90)
gpurr_specimen(libstatic.a -lib -arch=sm_80)
foreach(sm 75 80 86 89 90a 100f 120)
  list(APPEND every_gpu -gencode arch=compute_${sm},code=sm_${sm})
endforeach()
gpurr_specimen(libevery.so -shared -Xcompiler -fPIC ${every_gpu})

set(name "fat binaries from nvcc read as cuobjdump reads them")
add_test(NAME ${name}
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_with_cuobjdump.py $<TARGET_FILE:gpurr> ${specimens})
set_tests_properties(${name} PROPERTIES LABELS offline SKIP_RETURN_CODE ${skipped})

# They keep containers for other GPUs, hide others, and link some at run time.
file(GLOB libraries ${CUDAToolkit_LIBRARY_DIR}/libcublasLt.so.13 ${CUDAToolkit_LIBRARY_DIR}/libcufft.so.12)
set(name "NVIDIA's libraries pass the check")
if(libraries)
  add_test(NAME ${name} COMMAND gpurr check ${libraries} --arch sm_90)
else()
  add_test(NAME ${name} COMMAND sh -c "exit ${skipped}")
endif()
set_tests_properties(${name} PROPERTIES LABELS offline SKIP_RETURN_CODE ${skipped})
