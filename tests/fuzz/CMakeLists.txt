# The targets are compiled in every build, so that they stay whole; only the script `run` links them.
function(gpurr_fuzzer name)
  gpurr_library(gpurr_fuzz_${name} SOURCES ${name}_target.cpp USES ${ARGN})
  if(GPURR_FUZZ)
    add_executable(${name}-fuzzer ${name}_target.cpp)
    target_link_libraries(${name}-fuzzer PRIVATE gpurr_fuzz_${name} -fsanitize=fuzzer)
  endif()
endfunction()

gpurr_fuzzer(fatbin gpurr_code_files)
gpurr_fuzzer(trace gpurr_analysis gpurr_simulator)
gpurr_fuzzer(import gpurr_analysis gpurr_import gpurr_simulator)

add_executable(fatbin-fuzz-seeds fatbin_seeds.cpp)
target_link_libraries(fatbin-fuzz-seeds PRIVATE gpurr_test_forge gpurr_options)
add_executable(trace-fuzz-seeds trace_seeds.cpp)
target_link_libraries(trace-fuzz-seeds PRIVATE gpurr_traces gpurr_options)
set_target_properties(fatbin-fuzz-seeds trace-fuzz-seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
