// Recognizes files that are not text from their first bytes.
#pragma once

#include <string>
#include <string_view>

namespace faro {

inline constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1A\n";
inline constexpr std::string_view sequence_file_magic = "SEQ\x06";

inline constexpr std::size_t content_prefix_size = 4096;

/// Whether a file that starts with `prefix` is an HDF5 file.
bool has_hdf5_signature(std::string_view prefix);

/// Throws Error, naming the format and the fix, if a file is a binary container, compressed data,
/// or UTF-16 or UTF-32 text that neither a byte-order mark nor `encoding_option` declares. `prefix`
/// holds at least the first `content_prefix_size` bytes after decompression, or the whole file.
/// Unrecognized bytes are accepted, because a line may contain any bytes.
void check_text_content(std::string_view prefix, const std::string& path,
                        const std::string& encoding_option);

/// Whether a file that starts with `prefix`, of at least 8 bytes, is a Parquet file.
bool is_parquet_content(std::string_view prefix);

}  // namespace faro
