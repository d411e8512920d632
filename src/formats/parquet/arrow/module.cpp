#include "module.hpp"

extern "C" [[gnu::visibility("default")]] const faro::ArrowModule faro_arrow_module{
    faro::read_arrow_metadata, faro::open_arrow_writer};
