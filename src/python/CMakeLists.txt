find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(sources module.cpp model.cpp ../api/imputer.cpp)
if(SKBUILD_SABI_COMPONENT)
  # One wheel serves every Python, as what depends on the version is in the package nanobind-backend.
  nanobind_add_module(_core NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend ${sources})
else()
  nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
  target_compile_options(nanobind-static PRIVATE -w)
endif()
add_custom_target(python_package DEPENDS _core)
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
if(NOT SKBUILD) # A wheel's builder adds them by itself.
  install(FILES ${package_files} kinfill/py.typed DESTINATION kinfill COMPONENT python EXCLUDE_FROM_ALL)
endif()
