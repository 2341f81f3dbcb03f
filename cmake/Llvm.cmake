# external::llvm_object: LLVM's reader of ELF files, DLLs and static archives, linked statically.

# Debian keeps each version in a folder that CMake does not search.
find_package(zstd QUIET)
find_package(LLVM CONFIG REQUIRED HINTS /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 16)
  message(FATAL_ERROR "LLVM 16 or newer is needed, and ${LLVM_DIR} is ${LLVM_VERSION}: set LLVM_DIR")
endif()

# As packaged it names shared z3, zlib and zstd, which a GPU machine need not have.
set_target_properties(LLVMSupport PROPERTIES
  INTERFACE_LINK_LIBRARIES "LLVMDemangle;external::zlib;external::zstd;Threads::Threads;${CMAKE_DL_LIBS}")

add_library(external::llvm_object INTERFACE IMPORTED)
target_include_directories(external::llvm_object SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(external::llvm_object INTERFACE LLVMObject)
