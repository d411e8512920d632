#pragma once

#include "io/textual_format.hpp"

namespace faro {

/// CSV as in RFC 4180, with LF line ends and a header in each file.
std::shared_ptr<const TextualFormat> make_csv_format();

}  // namespace faro
