// Support for libraries with a streaming interface like zlib's.
#pragma once

#include <algorithm>

#include "codec/framings.hpp"

namespace faro {

/// The result of one call of a streaming library.
struct StreamStep {
  std::size_t consumed_bytes = 0;
  std::size_t produced_bytes = 0;
  bool is_unit_end = false;
  bool has_failed = false;
};

/// Sets the buffers of a struct with zlib's fields, invokes `call`, and adds the byte counts to the
/// StreamStep that it returns.
template <class Stream, class Call>
StreamStep run_stream_step(Stream& stream, std::string_view input, char* destination,
                           std::size_t capacity, Call call) {
  constexpr std::size_t max_size = 1 << 30;  // The size fields have 32 bits.
  input = input.substr(0, max_size);
  capacity = std::min(capacity, max_size);
  using BytePointer = decltype(stream.next_out);
  stream.next_in = reinterpret_cast<BytePointer>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<unsigned>(input.size());
  stream.next_out = reinterpret_cast<BytePointer>(destination);
  stream.avail_out = static_cast<unsigned>(capacity);
  StreamStep step = call();
  step.consumed_bytes = input.size() - stream.avail_in;
  step.produced_bytes = capacity - stream.avail_out;
  return step;
}

/// A decoder whose library reports the end of each unit.
class StreamDecoder : public UnitDecoder {
 public:
  StreamDecoder(CompressedInput input, std::string_view format_name)
      : UnitDecoder(std::move(input)), format_name_(format_name) {}

  bool find_next_unit() override { return find_next_stream(); }

  std::size_t read_unit(char* destination, std::size_t size) override {
    while (!std::exchange(is_unit_end_, false)) {
      const StreamStep step = decode_step(input_->peek(max_lookahead + 1), destination, size);
      if (step.has_failed) throw_invalid_data();
      input_->read_exact(step.consumed_bytes);
      is_unit_end_ = step.is_unit_end;
      if (step.produced_bytes > 0) return step.produced_bytes;
      if (step.consumed_bytes == 0 && !step.is_unit_end) input_->throw_truncated();
    }
    return 0;
  }

 protected:
  /// `decode_step` may report this many of the bytes that its library has read as not consumed.
  static constexpr std::size_t max_lookahead = 8;

  virtual StreamStep decode_step(std::string_view input, char* destination,
                                 std::size_t capacity) = 0;

  [[noreturn]] void throw_invalid_data() const {
    throw_error("invalid " + std::string(format_name_) + " data");
  }

 private:
  std::string_view format_name_;
  bool is_unit_end_ = false;
};

}  // namespace faro
