# The tests run in an environment of their own, in which a wheel of this build is installed.
set(environment ${CMAKE_CURRENT_BINARY_DIR}/venv)
add_test(NAME "python: a wheel of this build installs"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${Python_EXECUTABLE} ${PROJECT_BINARY_DIR} ${environment})
set_tests_properties("python: a wheel of this build installs" PROPERTIES LABELS offline FIXTURES_SETUP wheel)

function(gpurr_python_tests label)
  foreach(subject ${ARGN})
    add_test(NAME "python: ${subject}"
      COMMAND ${environment}/bin/python -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py)
    set_tests_properties("python: ${subject}" PROPERTIES
      LABELS ${label} FIXTURES_REQUIRED wheel ENVIRONMENT GPURR_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endfunction()

gpurr_python_tests(offline api many)
if(GPURR_HAS_CUDA)
  gpurr_python_tests(stand-in groups hardware plugin sources walkthroughs window)
endif()
