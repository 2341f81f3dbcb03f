# Loaded into other people's programs, so it uses neither LLVM nor Cap'n Proto.
gpurr_library(gpurr_fatbin
  SOURCES architecture.cpp callers.cpp compatibility.cpp container.cpp contents.cpp cubin.cpp cubin_file.cpp
          driver_versions.cpp image.cpp loaded_image.cpp ptx.cpp region.cpp unpacker.cpp variables.cpp
  USES gpurr_support
  PRIVATELY external::lz4 external::zstd)
# Debian compiles these archives for executables: a shared library that exports their symbols links, and then crashes
# when a call between them goes through lazy binding.
target_link_options(gpurr_fatbin INTERFACE LINKER:--exclude-libs,libzstd.a:liblz4.a)

# Whole files, for the commands.
gpurr_library(gpurr_code_files
  SOURCES file_verdict.cpp host_file.cpp host_formats.cpp listing.cpp skipped_files.cpp workers.cpp zip_file.cpp
          zip_reader.cpp
  USES gpurr_fatbin
  PRIVATELY external::archive external::llvm_object)
