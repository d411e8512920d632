# Finds what the engine links to. Both the build and the installed package include this file.
if(NOT CMAKE_C_COMPILER_LOADED)
  enable_language(C) # FindHDF5 compiles a C probe.
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS mpi serialization)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
# HDF5_IS_PARALLEL is false for some parallel builds, such as those made with CMake.
include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h FARO_HDF5_IS_PARALLEL)
cmake_pop_check_state()
if(NOT FARO_HDF5_IS_PARALLEL)
  unset(FARO_HDF5_IS_PARALLEL CACHE)
  message(FATAL_ERROR "Faro needs HDF5 built for MPI (on Debian: libhdf5-openmpi-dev), but the one in ${HDF5_INCLUDE_DIRS} "
                      "is serial. Set HDF5_ROOT to the prefix of a parallel HDF5, in a new build directory.")
endif()
# h5pcc passes on the macros that HDF5 itself was compiled with. _FORTIFY_SOURCE warns without optimisation.
get_property(faro_hdf5_definitions TARGET HDF5::HDF5 PROPERTY INTERFACE_COMPILE_DEFINITIONS)
list(FILTER faro_hdf5_definitions EXCLUDE REGEX "^(NDEBUG|_FORTIFY_SOURCE)")
set_property(TARGET HDF5::HDF5 PROPERTY INTERFACE_COMPILE_DEFINITIONS ${faro_hdf5_definitions})

find_package(fmt 8 CONFIG REQUIRED)
find_package(BZip2 REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(FaroLibraries REQUIRED QUIET IMPORTED_TARGET libhwy libisal liblz4 liblzma libzstd)
find_library(FARO_ICONV_LIBRARY iconv) # glibc has iconv itself, but conda's header shadows that.
if(FARO_ICONV_LIBRARY)
  target_link_libraries(PkgConfig::FaroLibraries INTERFACE ${FARO_ICONV_LIBRARY})
endif()
if(FARO_WITH_LZO) # Not every build of it has a pkg-config file.
  find_library(FARO_LZO_LIBRARY lzo2 REQUIRED)
  find_path(FARO_LZO_INCLUDE_DIR lzo/lzo1x.h REQUIRED)
  target_link_libraries(PkgConfig::FaroLibraries INTERFACE ${FARO_LZO_LIBRARY})
  target_include_directories(PkgConfig::FaroLibraries INTERFACE ${FARO_LZO_INCLUDE_DIR})
endif()
