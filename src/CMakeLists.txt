# Header-only, so the installed package does not need them.
find_package(CLI11 2 CONFIG REQUIRED)
find_package(nlohmann_json 3.9 CONFIG REQUIRED)
find_path(FARO_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/streaming/|cli/(main|cat).cpp$")
if(NOT FARO_WITH_LZO)
  list(FILTER sources EXCLUDE REGEX "codec/lzo.cpp$")
endif()

add_library(faro_library STATIC ${sources})
add_library(Faro::faro ALIAS faro_library)
set_target_properties(faro_library PROPERTIES OUTPUT_NAME faro EXPORT_NAME faro POSITION_INDEPENDENT_CODE ON)
faro_set_warnings(faro_library)
target_compile_features(faro_library PUBLIC cxx_std_20)
target_compile_options(faro_library PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
# A project that sets no build type would get no optimisation, here and in its jobs' inner loops.
target_compile_options(faro_library PUBLIC $<$<STREQUAL:$<CONFIG>,>:-O2>)
target_compile_definitions(faro_library PRIVATE FARO_VERSION="${PROJECT_VERSION}" $<$<BOOL:${FARO_WITH_LZO}>:FARO_WITH_LZO>)
target_include_directories(
  faro_library
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
target_include_directories(faro_library SYSTEM PRIVATE ${FARO_XXHASH_INCLUDE_DIR})
target_link_libraries(
  faro_library
  PRIVATE MPI::MPI_CXX Boost::mpi Boost::serialization HDF5::HDF5 fmt::fmt BZip2::BZip2 Snappy::snappy ZLIB::ZLIB
          PkgConfig::FaroLibraries $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# For jobs that include <faro/boost.hpp>.
add_library(faro_boost INTERFACE)
add_library(Faro::boost ALIAS faro_boost)
set_target_properties(faro_boost PROPERTIES EXPORT_NAME boost)
target_link_libraries(faro_boost INTERFACE faro_library Boost::serialization)
