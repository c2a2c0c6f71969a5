# find_package(kinfill) gives kinfill::kinfill, which needs nothing else.
# find_package(kinfill COMPONENTS mpi) also gives kinfill::mpi.

include(${CMAKE_CURRENT_LIST_DIR}/core.cmake)

foreach(component IN LISTS kinfill_FIND_COMPONENTS)
  if(component STREQUAL mpi AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/mpi.cmake)
    include(CMakeFindDependencyMacro)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_dependency(MPI COMPONENTS CXX)
    include(${CMAKE_CURRENT_LIST_DIR}/mpi.cmake)
    set(kinfill_mpi_FOUND TRUE)
  elseif(kinfill_FIND_REQUIRED_${component})
    set(kinfill_FOUND FALSE)
    set(kinfill_NOT_FOUND_MESSAGE "this kinfill was built without the component '${component}'")
  endif()
endforeach()
