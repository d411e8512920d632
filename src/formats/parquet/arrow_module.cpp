#include "formats/parquet/arrow_module.hpp"

#include <faro/error.hpp>

#include <dlfcn.h>
#include <fmt/format.h>

namespace faro {

#ifdef FARO_ARROW_MODULE

const ArrowModule& load_arrow_module() {
  static const ArrowModule* const arrow_module = [] {
    // The bare name is found through the executable's run path, or LD_LIBRARY_PATH.
    std::string errors;
    for (const char* path : {FARO_ARROW_MODULE, FARO_MODULE_DIRECTORY "/" FARO_ARROW_MODULE}) {
      if (void* const handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL)) {
        if (const void* const symbol = dlsym(handle, "faro_arrow_module"))
          return static_cast<const ArrowModule*>(symbol);
      }
      errors += fmt::format("{}; ", dlerror());
    }
    throw Error(fmt::format(
        "cannot load Faro's Parquet module: {}add the directory that has {} to LD_LIBRARY_PATH",
        errors, FARO_ARROW_MODULE));
  }();
  return *arrow_module;
}

#else

const ArrowModule& load_arrow_module() {
  throw Error(
      "Parquet requires Apache Arrow, and this build of Faro does not have it; build Faro with "
      "`scripts/conda scripts/run`, which installs Arrow without root, or install Arrow's C++ "
      "Parquet library and run CMake again (see docs/formats.md)");
}

#endif

}  // namespace faro
