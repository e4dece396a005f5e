# What `cmake --install` and `cpack` lay out.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_custom_command(OUTPUT iloo.1
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:iloo> -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_LIST_DIR}/ManPage.cmake
  DEPENDS iloo cmake/ManPage.cmake cmake/iloo.1.in)
add_custom_target(man_page ALL DEPENDS iloo.1)

# So that an installed iloo still finds libraries that came from a conda environment.
set_target_properties(iloo PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

function(install_program target component)
  set(where COMPONENT ${component} ${ARGN})
  install(TARGETS ${target} ${where})
  install(FILES ${PROJECT_BINARY_DIR}/iloo.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 ${where})
  install(FILES cmake/completion.bash RENAME iloo DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions ${where})
  install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} ${where})
  install(DIRECTORY docs data DESTINATION ${CMAKE_INSTALL_DOCDIR} ${where} USE_SOURCE_PERMISSIONS PATTERN "*.py" EXCLUDE)
endfunction()
install_program(iloo program)
if(ILOO_PORTABLE)
  install_program(iloo_portable portable EXCLUDE_FROM_ALL)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/iloo)
write_basic_package_version_file(ilooConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS iloo_core EXPORT ilooTargets COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/iloo TYPE INCLUDE COMPONENT library)
install(EXPORT ilooTargets NAMESPACE iloo:: DESTINATION ${package_folder} COMPONENT library)
install(FILES cmake/ilooConfig.cmake ${PROJECT_BINARY_DIR}/ilooConfigVersion.cmake DESTINATION ${package_folder} COMPONENT library)

set(CPACK_GENERATOR DEB)
if(ILOO_PORTABLE)
  list(APPEND CPACK_GENERATOR TGZ)
endif()
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageOptions.cmake)
set(CPACK_PACKAGE_CONTACT "The iloo authors")
set(CPACK_PACKAGE_DESCRIPTION "The iterative leave-one-out method of George et al. (2015), and a calibrated extension of it.")
set(CPACK_PACKAGE_FILE_NAME iloo-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
