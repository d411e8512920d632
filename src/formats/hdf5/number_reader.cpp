#include <algorithm>
#include <limits>

#include "formats/hdf5/dataset_reader.hpp"

namespace faro::hdf5 {
namespace {

/// Converts 32-bit numbers to 64 bits. This is the most common conversion, and a simple loop is
/// faster than HDF5.
void widen_numbers(Kind kind, const char* source, std::size_t count, char* destination) {
  const auto widen = [&]<class Narrow, class Wide>(Narrow, Wide) {
    std::copy_n(reinterpret_cast<const Narrow*>(source), count,
                reinterpret_cast<Wide*>(destination));
  };
  if (kind == Kind::floating_point) return widen(float{}, double{});
  if (kind == Kind::signed_integer) return widen(std::int32_t{}, std::int64_t{});
  widen(std::uint32_t{}, std::uint64_t{});
}

H5T_conv_ret_t reject_lossy_conversion(H5T_conv_except_t exception, hid_t /*source_type*/,
                                       hid_t /*destination_type*/, void* /*source*/,
                                       void* /*destination*/, void* is_out_of_range) {
  if (exception == H5T_CONV_EXCEPT_PRECISION) return H5T_CONV_UNHANDLED;  // Rounding is allowed.
  *static_cast<bool*>(is_out_of_range) = true;
  return H5T_CONV_ABORT;
}

/// HDF5 converts directly to the requested type where it can. Encoded numbers and bit fields are
/// read as 64-bit numbers, decoded, and then converted.
class NumberReader final : public NumberDatasetReader {
 public:
  NumberReader(SourceColumn source, CfEncoding encoding, Schema type)
      : NumberDatasetReader(std::move(source), std::move(encoding)), type_(std::move(type)) {
    const H5T_class_t type_class = H5Tget_class(source_.element_type);
    const std::size_t stored_width = H5Tget_size(source_.element_type);
    const Kind stored_kind = source_.get_stored_type().kind;
    const Kind decoded_kind = encoding_.get_decoded_type().kind;
    needs_decoding_ = !encoding_.is_identity() || type_class == H5T_BITFIELD;
    read_type_ = needs_decoding_ ? Schema{stored_kind, 8} : type_;
    needs_widening_ = (type_class == H5T_INTEGER || type_class == H5T_FLOAT) && stored_width == 4 &&
                      read_type_.kind == stored_kind && read_type_.width == 8;
    const Handle element_type =
        make_number_type(read_type_.kind, needs_widening_ ? 4 : read_type_.width);
    set_memory_type(type_class == H5T_BITFIELD ? H5T_NATIVE_B64 : hid_t{element_type});
    decoded_type_ = make_number_type(decoded_kind, 8);
    result_type_ = make_number_type(type_.kind, type_.width);

    // A callback makes HDF5 take a slow path, so it is omitted where every value fits.
    const bool always_fits = type_.width == 8 && stored_width <= 8 &&
                             (type_.kind == Kind::floating_point || type_.kind == decoded_kind);
    if (!always_fits) {
      check_call(
          H5Pset_type_conv_cb(transfer_properties_, reject_lossy_conversion, &is_out_of_range_),
          action_);
    }
  }

  std::size_t get_bytes_per_row() const override {
    return read_type_.width * source_.elements_per_row;
  }

  detail::ColumnSlice read_slice(std::uint64_t first_row, std::size_t row_count) override {
    detail::ColumnSlice slice = read_hyperslab(source_.select_rows(first_row, row_count));
    const std::size_t index = source_.element_index.value_or(0);
    slice.data += index * type_.width;
    if (slice.is_missing != nullptr) slice.is_missing += index;
    slice.stride = source_.elements_per_row;
    slice.count = source_.element_index ? 1 : source_.elements_per_row;
    return slice;
  }

  detail::ColumnSlice read_hyperslab(const Hyperslab& hyperslab) override {
    const std::size_t count = count_elements(hyperslab.size) * count_elements(source_.array_shape);
    char* const numbers = numbers_.reserve_tail(count * read_type_.width);
    try {
      char* const destination = needs_widening_ ? narrow_numbers_.reserve_tail(count * 4) : numbers;
      read_elements(hyperslab, destination);
      if (needs_widening_) widen_numbers(read_type_.kind, destination, count, numbers);
      if (needs_decoding_) decode_numbers(numbers, count);
    } catch (const Error&) {
      if (!is_out_of_range_) throw;
      throw Error(source_.description + " holds a value that cannot be represented as " +
                  describe_type(type_));
    }
    return {.data = numbers,
            .count = count,
            .is_missing = encoding_.has_missing_values() ? is_missing_.data() : nullptr};
  }

 private:
  void decode_numbers(char* numbers, std::size_t count) {
    is_missing_.resize(count);
    encoding_.decode_numbers(numbers, is_missing_);
    check_call(
        H5Tconvert(decoded_type_, result_type_, count, numbers, nullptr, transfer_properties_),
        action_);
    if (type_.kind != Kind::floating_point) return;
    for (std::size_t i = 0; i < count; ++i) {
      if (is_missing_[i] == 0) continue;
      if (type_.width == sizeof(float)) {
        store(numbers + i * sizeof(float), std::numeric_limits<float>::quiet_NaN());
      } else {
        store(numbers + i * sizeof(double), std::numeric_limits<double>::quiet_NaN());
      }
    }
  }

  Schema type_;
  Schema read_type_;  // The type of the numbers before decoding.
  Handle decoded_type_;
  Handle result_type_;
  bool needs_decoding_ = false;
  bool needs_widening_ = false;
  bool is_out_of_range_ = false;
  Buffer numbers_;
  Buffer narrow_numbers_;
};

}  // namespace

std::unique_ptr<NumberDatasetReader> open_number_reader(SourceColumn source, CfEncoding encoding,
                                                        const Schema& type) {
  return std::make_unique<NumberReader>(std::move(source), std::move(encoding), type);
}

}  // namespace faro::hdf5
