# CPack reads this once for each kind of package. The tarball holds only the static program; the .deb all the rest.
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
  set(CPACK_INSTALL_CMAKE_PROJECTS "${build_folder};iloo;portable;/")
endif()
