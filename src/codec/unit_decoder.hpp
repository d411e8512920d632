// The interface through which both sequential and indexed reading use a format's framing.
// seek_index.hpp defines the term "unit".
#pragma once

#include <optional>

#include "codec/seek_index.hpp"

namespace faro {

/// Iterates over the units of a file. After `find_next_unit` returns true, the caller either skips
/// the unit, or opens it and reads it to its end. Invalid data throws InvalidDataError.
class UnitDecoder {
 public:
  /// `input` is positioned at the byte that contains the point from which decoding starts.
  explicit UnitDecoder(CompressedInput input) : input_(std::move(input)) {}
  UnitDecoder(const UnitDecoder&) = delete;
  UnitDecoder& operator=(const UnitDecoder&) = delete;
  virtual ~UnitDecoder() = default;

  /// Consumes any stream trailers, padding and stream headers before the next unit. Returns false
  /// at the end of the file. If it returns true, at least one byte remains.
  virtual bool find_next_unit() = 0;

  /// Skips the unit and returns its decoded size, if its headers give both of its sizes. Otherwise
  /// returns 0 and leaves the position unchanged. Empty units are therefore always decoded.
  virtual std::uint64_t try_skip_unit(const CompressedFile& /*file*/) { return 0; }

  virtual void open_unit() = 0;
  /// Returns 0 at the end of the unit, after verifying its checksum.
  virtual std::size_t read_unit(char* destination, std::size_t size) = 0;

  /// Returns the position after `find_next_unit`, with a `decoded_offset` of 0.
  virtual SeekPoint get_seek_point() const { return {.bit_offset = 8 * input_->offset()}; }
  virtual CombinedCrc get_combined_crc() const { return {}; }

  [[noreturn]] void throw_error(std::string_view reason) const { input_->throw_error(reason); }

 protected:
  /// Moves to the byte `offset`. A long forward move does not read the bytes in between.
  void seek_input(const CompressedFile& file, std::uint64_t offset);
  void skip_input(const CompressedFile& file, std::uint64_t count) {
    seek_input(file, input_->offset() + count);
  }

  /// Consumes the zeros with which xz and tape tools pad a file after a stream, and returns whether
  /// another stream follows. Throws for a file of size 0.
  bool find_next_stream();

  CompressedInput input_;
};

struct Framing {
  std::unique_ptr<UnitDecoder> (*make_decoder)(CompressedInput input, const SeekPoint& start);
  /// Returns the bit offset of the first possible start of a unit in `bytes`. It may ignore the
  /// last `max_marker_size - 1` bytes. Null if the format has no marker at the start of a unit.
  std::optional<std::uint64_t> (*find_marker)(std::string_view bytes) = nullptr;
};

inline constexpr std::size_t max_marker_size = 8;

/// Implements `Framing::make_decoder`.
template <class Decoder>
std::unique_ptr<UnitDecoder> make_unit_decoder(CompressedInput input, const SeekPoint& start) {
  if constexpr (std::is_constructible_v<Decoder, CompressedInput, SeekPoint>) {
    return std::make_unique<Decoder>(std::move(input), start);
  } else {
    return std::make_unique<Decoder>(std::move(input));
  }
}

/// Implements `Framing::find_marker` for a byte-aligned magic number.
template <const std::string_view& Magic>
std::optional<std::uint64_t> find_magic(std::string_view bytes) {
  const std::size_t index = bytes.find(Magic);
  return index == std::string_view::npos ? std::nullopt : std::optional(8 * index);
}

/// The concatenated decoded bytes of a decoder's units.
class DecodedSource : public ByteSource {
 public:
  explicit DecodedSource(std::unique_ptr<UnitDecoder> decoder) : decoder_(std::move(decoder)) {}

  std::size_t read(char* destination, std::size_t size) override;

 protected:
  /// Called at the start of each unit, and at the end of the file.
  virtual void on_unit_boundary(bool /*is_end_of_file*/) {}
  const UnitDecoder& get_decoder() const { return *decoder_; }

 private:
  std::unique_ptr<UnitDecoder> decoder_;
  bool is_in_unit_ = false;
  bool is_at_end_ = false;
};

}  // namespace faro
