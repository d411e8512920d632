#pragma once

#include "io/output_format.hpp"

namespace faro {

/// Returns a format that writes no files: the root passes the text of all parts, in order and with
/// one header, to `FinalizeSettings::print`. Returns null unless `format` is a TextualFormat.
std::shared_ptr<const OutputFormat> make_printed_format(
    const std::shared_ptr<const OutputFormat>& format);

}  // namespace faro
