find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS module.cpp model.cpp ../api/imputer.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE kinfill_model kinfill_report)
target_compile_definitions(_core PRIVATE KINFILL_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/kinfill)
install(TARGETS _core DESTINATION kinfill COMPONENT python EXCLUDE_FROM_ALL)

# With these, the package can be imported from the build folder.
file(GLOB package_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS kinfill/*.py kinfill/*.pyi)
foreach(file IN LISTS package_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/python/${file} COPYONLY)
endforeach()
