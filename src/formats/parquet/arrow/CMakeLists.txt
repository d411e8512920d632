# The only target that links to Apache Arrow. faro_library loads it at run time, by name.
add_library(faro_arrow MODULE leaf.cpp module.cpp reader.cpp writer.cpp)
faro_set_warnings(faro_arrow)
target_compile_features(faro_arrow PRIVATE cxx_std_20)
target_compile_options(faro_arrow PRIVATE ${default_optimization})
target_include_directories(faro_arrow PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faro_arrow PRIVATE Parquet::parquet_shared)
target_link_options(faro_arrow PRIVATE LINKER:--as-needed)
set_target_properties(
  faro_arrow
  PROPERTIES OUTPUT_NAME faro_arrow-${PROJECT_VERSION}
             LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/modules>
             CXX_VISIBILITY_PRESET hidden
             INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(faro_library faro_arrow)

# CMake puts a link directory in the run path of each job, which is where dlopen searches.
target_link_directories(faro_library INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/modules>
                        $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/faro>)
target_compile_definitions(faro_parquet PRIVATE FARO_ARROW_MODULE="$<TARGET_FILE_NAME:faro_arrow>"
                                                FARO_MODULE_DIRECTORY="${CMAKE_INSTALL_FULL_LIBDIR}/faro")
