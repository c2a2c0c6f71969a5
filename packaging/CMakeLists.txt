include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kinfill)

install(TARGETS kinfill_library EXPORT core)
install(EXPORT core NAMESPACE kinfill:: DESTINATION ${config_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
write_basic_package_version_file(kinfill-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES kinfill-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/kinfill-config-version.cmake
        DESTINATION ${config_folder})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

if(SKBUILD) # Where the program is left out, this says why.
  install(PROGRAMS kinfill DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
if(NOT KINFILL_PROGRAM)
  return()
endif()

if(KINFILL_PARQUET)
  set(plugin kinfill_parquet)
endif()
if(SKBUILD)
  add_dependencies(python_package kinfill)
  install(TARGETS kinfill ${plugin} DESTINATION kinfill/bin COMPONENT python)
  return()
endif()

install(TARGETS kinfill)
install(TARGETS ${plugin} DESTINATION ${CMAKE_INSTALL_LIBDIR}/kinfill COMPONENT parquet)
if(KINFILL_MPI)
  install(TARGETS kinfill_mpi_library EXPORT mpi)
  install(EXPORT mpi NAMESPACE kinfill:: DESTINATION ${config_folder})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/kinfill
        USE_SOURCE_PERMISSIONS)
install(FILES completion.bash RENAME kinfill
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The program writes its own manual, from the same text as its help.
add_custom_command(OUTPUT kinfill.1 COMMAND kinfill --manual > kinfill.1 DEPENDS kinfill)
add_custom_target(manual ALL DEPENDS kinfill.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kinfill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
# Debian has no Arrow to depend on, so its package leaves out the component "parquet".
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};kinfill;Unspecified;/")
set(CPACK_PACKAGE_CONTACT "The kinfill developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS mpi-default-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "hdf5-filter-plugin, hdf5-filter-plugin-blosc-serial")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bitshuffle)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_PACKAGE_DESCRIPTION
  "Fills the gaps in CSV and HDF5 tables, on one machine or under MPI.\nIt comes with C++ libraries and Slurm job scripts.")
include(CPack)
