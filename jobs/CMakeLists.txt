# Each job is a program with a `main`. To bundle them, the build gives each `main` a unique name.
set(jobs
    average-scores generate h5-stats inverted-index join kmer-count mixed-mean month-dow-sort pagerank sort
    streaming teragen terasort teravalidate url-count word-index wordcount wordcount-by-letter)

file(GLOB parts CONFIGURE_DEPENDS fields/*.cpp sequences/*.cpp)
add_library(faro_job_parts STATIC ${parts})
faro_set_warnings(faro_job_parts)
target_link_libraries(faro_job_parts PUBLIC Faro::faro)
target_include_directories(faro_job_parts INTERFACE .)

add_library(faro_jobs OBJECT)
faro_set_warnings(faro_jobs)
target_link_libraries(faro_jobs PUBLIC faro_job_parts ZLIB::ZLIB)
set(declarations "")
set(table "")
foreach(job IN LISTS jobs)
  string(REPLACE "-" "_" name ${job})
  if(NOT job STREQUAL "streaming") # It has its own target, in src/streaming.
    target_sources(faro_jobs PRIVATE ${name}.cpp)
    set_source_files_properties(${name}.cpp PROPERTIES COMPILE_DEFINITIONS main=${name}_main)
  endif()
  string(APPEND declarations "int ${name}_main(int argc, char** argv);\n")
  string(APPEND table "    Job{\"${job}\", ${name}_main},\n")
endforeach()
configure_file(bundled_jobs.hpp.in bundled_jobs.hpp)
target_include_directories(faro_jobs INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
