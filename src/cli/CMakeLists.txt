find_package(CLI11 2 CONFIG REQUIRED)

add_executable(faro main.cpp cat.cpp study_commands.cpp)
set_target_properties(faro PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
faro_set_warnings(faro)
target_compile_definitions(faro PRIVATE FARO_VERSION="${PROJECT_VERSION}")
# `faro scaling` finds its script relative to the executable, in an installation and in the build directory.
file(RELATIVE_PATH data_directory ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(faro PRIVATE FARO_RELATIVE_DATA_DIRECTORY="${data_directory}")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/faro)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bench ${PROJECT_BINARY_DIR}/share/faro/bench SYMBOLIC)
target_include_directories(faro PRIVATE ..)
target_link_libraries(faro PRIVATE faro_jobs faro_streaming CLI11::CLI11 fmt::fmt)
