# `cmake --install` and the .tar.gz of `cpack`. Everything finds everything else by relative paths, so the tree can be
# moved.
include(CMakePackageConfigHelpers)

install(TARGETS gpurr DESTINATION bin)
install(FILES README.md DESTINATION share/gpurr)
install(DIRECTORY docs DESTINATION share/gpurr)
install(DIRECTORY traces/samples DESTINATION share/gpurr/traces FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ
  WORLD_READ)

if(GPURR_HAS_CUDA)
  install(TARGETS gpurr-collector gpurr-worker DESTINATION bin)
  install(TARGETS gpurr-recorder DESTINATION lib)
  install(TARGETS gpurr-virtual-driver gpurr-virtual-runtime DESTINATION lib/virtual)

  set_target_properties(gpurr-mask PROPERTIES EXPORT_NAME mask)
  install(TARGETS gpurr-mask EXPORT gpurr DESTINATION lib INCLUDES DESTINATION include)
  install(DIRECTORY driver/mask/include/gpurr DESTINATION include)
  install(TARGETS smctrl EXPORT gpurr DESTINATION lib/libsmctrl INCLUDES DESTINATION lib/libsmctrl)
  install(TARGETS smctrl-static DESTINATION lib/libsmctrl)
  install(FILES driver/mask/libsmctrl/libsmctrl.h DESTINATION lib/libsmctrl)
  install(EXPORT gpurr NAMESPACE gpurr:: FILE gpurr-masks.cmake DESTINATION lib/cmake/gpurr)
endif()

# The C++ library: gpurr_reports and all that it links, with their headers.
gpurr_libraries_of(gpurr_reports LINK_LIBRARIES libraries)
list(REMOVE_ITEM libraries gpurr_options)
foreach(library gpurr_reports ${libraries})
  string(REPLACE gpurr_ "" short_name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${short_name})
  target_compile_features(${library} INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
  install(TARGETS ${library} EXPORT gpurr-library DESTINATION lib/gpurr INCLUDES DESTINATION include include/gpurr)
endforeach()
install(DIRECTORY analysis api fatbin gpu recorder replayer reports support traces DESTINATION include/gpurr
        FILES_MATCHING PATTERN *.h PATTERN *.def REGEX "/(devices|dry_run|page|preload|samples)$" EXCLUDE)
install(EXPORT gpurr-library NAMESPACE gpurr:: DESTINATION lib/cmake/gpurr)

write_basic_package_version_file(gpurr-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/gpurr-config.cmake cmake/Linked.cmake cmake/Llvm.cmake
  ${PROJECT_BINARY_DIR}/gpurr-config-version.cmake
        DESTINATION lib/cmake/gpurr)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME gpurr-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
