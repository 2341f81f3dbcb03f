add_executable(make-trace make_trace.cpp)
set_target_properties(make-trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
target_include_directories(make-trace PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(make-trace PRIVATE gpurr_test_support gpurr_options)

# Debian's Python, since Debian's Selenium is installed for that one.
find_program(GPURR_SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
if(NOT GPURR_SYSTEM_PYTHON)
  set(GPURR_SYSTEM_PYTHON python3)
endif()

function(gpurr_output_check name script)
  add_test(NAME ${name} COMMAND ${GPURR_SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:gpurr>)
  set_tests_properties(${name} PROPERTIES LABELS offline SKIP_RETURN_CODE ${skipped})
endfunction()
gpurr_output_check("other programs read the XML, CSV and JSON as they were meant" check_formats.py)
gpurr_output_check("the report works in Chromium" check_report.py)
