find_package(GTest REQUIRED)

add_library(kinfill_test_support STATIC support/random_tables.cpp support/reference.cpp)
target_include_directories(kinfill_test_support PUBLIC .)
target_link_libraries(kinfill_test_support PUBLIC kinfill_tune GTest::gtest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE kinfill_test_support kinfill_censoring kinfill_draw
                      GTest::gtest_main)
add_test(NAME unit COMMAND unit_tests)

if(NOT KINFILL_PROGRAM OR NOT KINFILL_MPI)
  return()
endif()

# The examples are built here too, so that they are linted.
add_library(examples OBJECT ../docs/examples/in_memory.cpp ../docs/examples/model.cpp
            ../docs/examples/distributed.cpp)
target_link_libraries(examples PRIVATE kinfill_mpi_library)
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)

# Stand-ins for what goes wrong on clusters, which the program's tests load or run.
if(NOT KINFILL_SANITIZE)
  find_package(HDF5 REQUIRED COMPONENTS C)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_library(nfs_client MODULE support/nfs_client.cpp)
  target_link_libraries(nfs_client PRIVATE ${CMAKE_DL_LIBS})
  add_library(slow_network MODULE support/slow_network.cpp)
  target_link_libraries(slow_network PRIVATE MPI::MPI_CXX)
  add_library(drifting_filter MODULE support/drifting_filter.cpp)
  target_link_libraries(drifting_filter PRIVATE HDF5::HDF5)
  set_target_properties(drifting_filter PROPERTIES LIBRARY_OUTPUT_DIRECTORY plugins)
  add_executable(failing_mpi support/failing_mpi.cpp)
  target_link_libraries(failing_mpi PRIVATE kinfill_mpi_library)
endif()

file(GLOB rank_sources CONFIGURE_DEPENDS ranks/*.cpp)
add_executable(rank_tests ${rank_sources} fuzz/parsers.cpp)
target_link_libraries(rank_tests PRIVATE kinfill_test_support kinfill_job kinfill_library kinfill_mpi_library)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED) # libcsv is the oracle for our own splitter.
find_library(CSV_LIBRARY csv REQUIRED)
target_include_directories(rank_tests SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(rank_tests PRIVATE ${CSV_LIBRARY})
foreach(ranks 1 2 3 7)
  add_test(NAME ranks_${ranks}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/launch ${ranks} $<TARGET_FILE:rank_tests>)
  # MPI libraries keep memory until the process ends.
  set_tests_properties(ranks_${ranks} PROPERTIES
    TIMEOUT 900 ENVIRONMENT "ASAN_OPTIONS=detect_leaks=0")
endforeach()
