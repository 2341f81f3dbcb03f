# Third-party libraries that a program needs in order to link gpurr's. The installed package includes this file too.
# Static archives are preferred, so that the binaries need only glibc.

function(gpurr_import target header library)
  find_path(GPURR_${library}_INCLUDE ${header} REQUIRED)
  find_library(GPURR_${library}_LIBRARY NAMES lib${library}.a ${library} NAMES_PER_DIR REQUIRED)
  set(linked ${GPURR_${library}_LIBRARY})
  # Debian's archives are not position independent, so they cannot go into Python's extension.
  if(GPURR_PYTHON AND NOT GPURR_ARCHIVES_ARE_PIC)
    find_library(GPURR_${library}_SHARED ${library} REQUIRED)
    set(linked $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>,${GPURR_${library}_SHARED},${linked}>)
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} SYSTEM INTERFACE ${GPURR_${library}_INCLUDE})
  target_link_libraries(${target} INTERFACE ${linked} ${ARGN})
endfunction()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

gpurr_import(external::sqlite sqlite3.h sqlite3 Threads::Threads m ${CMAKE_DL_LIBS})
gpurr_import(external::zstd zstd.h zstd)
gpurr_import(external::lz4 lz4.h lz4)
gpurr_import(external::zlib zlib.h z)
gpurr_import(external::bz2 bzlib.h bz2)
gpurr_import(external::lzma lzma.h lzma)
gpurr_import(external::nettle nettle/aes.h nettle)
gpurr_import(external::archive archive.h archive external::bz2 external::lzma external::nettle external::zlib
             external::zstd)
gpurr_import(external::xxhash xxhash.h xxhash)
gpurr_import(external::kj kj/common.h kj Threads::Threads)
gpurr_import(external::capnp capnp/message.h capnp external::kj)
