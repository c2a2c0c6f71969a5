cmake_minimum_required(VERSION 3.20)
project(kinfill VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact k-nearest-neighbour imputation for large tables")

set(KINFILL_PROGRAM ON CACHE STRING
    "Build the program, which needs HDF5 and more: ON, OFF, or AUTO for where those are found")
option(KINFILL_MPI "Let the program run on many ranks, and build the MPI library" ON)
option(KINFILL_PARQUET "Let the program read and write Parquet, which needs Apache Arrow" OFF)
option(KINFILL_PYTHON "Build the Python package, which needs nanobind" OFF)
option(KINFILL_TESTS "Build the tests" OFF)
option(KINFILL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KINFILL_WERROR "Treat warnings as errors" OFF)
# Most of a source's time goes to headers, so this builds in a third of the time.
option(CMAKE_UNITY_BUILD "Compile each library's sources as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# What is installed finds libraries from modules or conda-forge where the build found them.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
include(GNUInstallDirs)

# A fused multiply-add would change a key's last bit from one CPU to the next. The other two flags
# change no value, and let loops that test for gaps be vectorised.
add_compile_options(-ffp-contract=off -fno-trapping-math -fno-math-errno)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${KINFILL_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  add_compile_options(-Wno-restrict) # It misfires on std::string: GCC bug 105329.
endif()
if(KINFILL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(src)
add_subdirectory(packaging)

if(KINFILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
