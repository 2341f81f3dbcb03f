# The Python package: gpurr/ is its source, and native/ its extension over api/. pyproject.toml makes the wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The source is linked beside the extension and its stub, where mypy finds the whole package.
set(package ${CMAKE_CURRENT_BINARY_DIR}/gpurr)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gpurr gpurr/*.py gpurr/py.typed)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gpurr/${source} ${package}/${source} SYMBOLIC)
endforeach()

nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  native/call.cpp native/comparing.cpp native/groups.cpp native/inspecting.cpp native/reading.cpp
  native/replaying.cpp)
gpurr_expose_folder(_native PRIVATE)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
set_source_files_properties(native/call.cpp PROPERTIES COMPILE_DEFINITIONS GPURR_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native PRIVATE gpurr_api gpurr_reports gpurr_options ${CMAKE_DL_LIBS})
# PyTorch and Triton bring their own LLVM and C++ library into the same process.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

nanobind_add_stub(gpurr-python MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package} DEPENDS _native)
add_dependencies(gpurr-python gpurr)

# What the wheel holds besides the Python source, from the package's folder.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS _native DESTINATION gpurr ${in_wheel})
install(FILES ${package}/_native.pyi DESTINATION gpurr ${in_wheel})
install(TARGETS gpurr DESTINATION gpurr/bin ${in_wheel})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/traces/samples DESTINATION gpurr ${in_wheel}
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
if(GPURR_HAS_CUDA)
  install(TARGETS gpurr-collector gpurr-worker DESTINATION gpurr/bin ${in_wheel})
  install(TARGETS gpurr-recorder gpurr-mask DESTINATION gpurr/lib ${in_wheel})
  install(TARGETS gpurr-virtual-driver gpurr-virtual-runtime DESTINATION gpurr/lib/virtual ${in_wheel})
endif()
