#pragma once

#include "io/output_format.hpp"

namespace faro {

/// One Hadoop SequenceFile per task, block-compressed if there is a codec.
std::shared_ptr<const OutputFormat> make_sequence_file_format();

}  // namespace faro
