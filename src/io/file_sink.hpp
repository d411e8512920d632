#pragma once

#include "io/output_format.hpp"

namespace faro {

/// Writes one file of a result. This class stores the sink's bytes unchanged; a format overrides
/// the `encode` functions to frame or compress them.
class FileSink : public OutputSink {
 public:
  FileSink(WriterSettings settings, Encoding sink_encoding);

  void flush() override;
  void finish(Outputs& outputs) override;

 protected:
  virtual void encode_header(Buffer& /*out*/) {}
  /// Returns the bytes to store for `block`, which may be in `out`.
  virtual std::string_view encode_block(std::string_view block, std::uint64_t /*row_count*/,
                                        Buffer& /*out*/) {
    return block;
  }
  virtual void encode_trailer(bool /*is_empty*/, Buffer& /*out*/) {}

 private:
  void create_file();
  void write_bytes(std::string_view encoded, const Checksum& checksum);

  WriterSettings settings_;
  OutputFile written_;
  bool is_created_ = false;
  File file_;
};

}  // namespace faro
