# Jobs as an external user would write them. They are built with -O2, as for a project that sets no
# build type.
add_custom_target(bench_jobs)
file(GLOB sources CONFIGURE_DEPENDS jobs/*.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  faro_set_warnings(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_link_libraries(${name} PRIVATE Faro::boost)
  add_dependencies(bench_jobs ${name})
endforeach()

add_executable(empty_mpi EXCLUDE_FROM_ALL empty_mpi.cpp)
target_link_libraries(empty_mpi PRIVATE MPI::MPI_CXX)
add_dependencies(bench_jobs empty_mpi)

add_executable(simulation EXCLUDE_FROM_ALL simulation.cpp)
faro_set_warnings(simulation)
target_link_libraries(simulation PRIVATE Faro::faro MPI::MPI_CXX)
add_dependencies(bench_jobs simulation)
