# The package `faro`, in python/ of the build directory.
if(NOT Python3_EXECUTABLE AND NOT DEFINED ENV{CONDA_PREFIX} AND NOT DEFINED ENV{VIRTUAL_ENV} AND EXISTS /usr/bin/python3)
  set(Python3_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python3 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python3_FOUND)
  find_package(pybind11 2.10 CONFIG QUIET)
endif()
if(NOT pybind11_FOUND)
  message(STATUS "Python package: off. It needs pybind11 2.10 and the headers of Python 3.10, or later versions")
  return()
endif()
message(STATUS "Python package: on, for ${Python3_EXECUTABLE}")

set(package_directory ${CMAKE_CURRENT_BINARY_DIR}/faro)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
Python3_add_library(faro_python MODULE WITH_SOABI ${sources})
faro_set_warnings(faro_python)
set_target_properties(
  faro_python
  PROPERTIES OUTPUT_NAME _native
             LIBRARY_OUTPUT_DIRECTORY $<1:${package_directory}>
             CXX_VISIBILITY_PRESET hidden
             INSTALL_RPATH $ORIGIN
             INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(faro_python PRIVATE ../src)
target_compile_definitions(faro_python PRIVATE FARO_VERSION="${PROJECT_VERSION}")
target_link_libraries(faro_python PRIVATE Faro::boost MPI::MPI_CXX fmt::fmt pybind11::headers)
target_link_options(faro_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB package_files CONFIGURE_DEPENDS faro/*.py faro/*.pyi faro/py.typed)
file(MAKE_DIRECTORY ${package_directory})
foreach(file IN LISTS package_files)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package_directory}/${name} SYMBOLIC)
endforeach()

# Python searches this directory below ~/.local, a virtual environment and a conda environment.
set(FARO_PYTHON_INSTALL_DIR lib/python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR}/site-packages
    CACHE STRING "The directory of the Python package, relative to the prefix")
install(TARGETS faro_python LIBRARY DESTINATION ${FARO_PYTHON_INSTALL_DIR}/faro COMPONENT python)
install(FILES ${package_files} DESTINATION ${FARO_PYTHON_INSTALL_DIR}/faro COMPONENT python)
if(TARGET faro_arrow)
  install(FILES $<TARGET_FILE:faro_arrow> DESTINATION ${FARO_PYTHON_INSTALL_DIR}/faro COMPONENT python)
endif()

# Debian's Python searches only dist-packages, so the .deb moves the package there.
set(staging_script ${CMAKE_CURRENT_BINARY_DIR}/move_to_dist_packages.cmake)
file(CONFIGURE OUTPUT ${staging_script} @ONLY CONTENT [[
set(prefix ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(MAKE_DIRECTORY ${prefix}/lib/python3/dist-packages)
file(RENAME ${prefix}/@FARO_PYTHON_INSTALL_DIR@/faro ${prefix}/lib/python3/dist-packages/faro)
file(REMOVE_RECURSE ${prefix}/lib/python@Python3_VERSION_MAJOR@.@Python3_VERSION_MINOR@)
]])
set(CPACK_PRE_BUILD_SCRIPTS ${staging_script} PARENT_SCOPE)
