// A split reads from the first sync marker at or after its start to the first at or after its end.
// The records before the first marker belong to the file's first split.
#include <faro/sequence_files.hpp>

#include <fmt/format.h>

#include <array>

#include "codec/codec.hpp"
#include "formats/sequence_file/writable_codec.hpp"
#include "io/content_type.hpp"
#include "util/strings.hpp"

namespace faro::detail {

class SequenceRows::Parser {
 public:
  RecordType type;
  std::unique_ptr<ByteReader> input;
  Split& split;

  explicit Parser(Split& input_split)
      : input(std::make_unique<ByteReader>(input_split.open(0), input_split.path)),
        split(input_split) {
    read_header();
    if (split.begin > input->offset())
      input = std::make_unique<ByteReader>(split.open(split.begin), split.path, split.begin);
    if (split.begin > 0) skip_to_sync();
  }

  std::size_t next(Buffer& rows) {
    constexpr std::size_t batch_limit = 1 << 16;
    rows.clear();
    std::size_t record_count = 0;
    for (; rows.size() < batch_limit && record_count < batch_limit && has_record();
         ++record_count) {
      if (is_block_compressed_) {
        read_from_block(rows);
      } else {
        read_record(rows);
      }
    }
    return record_count;
  }

 private:
  std::string read_name() { return std::string(input->read_exact(read_length(*input, 1 << 20))); }

  Schema read_class() {
    const std::string name = read_name();
    std::optional<Schema> schema = find_hadoop_class_schema(name);
    if (!schema)
      input->throw_error("it holds " + quote(name) +
                         "; Faro reads Hadoop's scalar types, Text and BytesWritable");
    return std::move(*schema);
  }

  void read_header() {
    if (!input->peek(4).starts_with(sequence_file_magic))
      input->throw_error("this is not a SequenceFile of version 6");
    input->read_exact(4);
    type.key = read_class();
    type.value = read_class();
    const bool is_compressed = input->read_exact(1).front() != 0;
    is_block_compressed_ = input->read_exact(1).front() != 0;
    if (is_compressed) {
      const std::string name = read_name();
      codec_ = find_codec(&Codec::hadoop_class, std::string_view(name).substr(name.rfind('.') + 1));
      if (codec_ == nullptr) input->throw_error("its codec is unknown: " + quote(name));
    }
    if (is_block_compressed_ && !is_compressed) input->throw_error("the header is corrupt");
    for (std::uint64_t metadata_strings = 2ULL * input->read_big_endian<std::uint32_t>();
         metadata_strings > 0; --metadata_strings)
      read_name();
    sync_marker_ = std::string(sync_escape).append(input->read_exact(sync_size));
  }

  void skip_to_sync() {
    while (input->offset() < split.end) {
      const std::string_view bytes = input->peek(sync_marker_.size());
      if (bytes.size() < sync_marker_.size()) break;
      const std::size_t marker_offset = bytes.find(sync_marker_);
      input->read_exact(std::min(marker_offset, bytes.size() - sync_marker_.size() + 1));
      if (marker_offset != std::string_view::npos) return;
    }
    is_finished_ = true;
  }

  bool has_record() {
    while (remaining_block_records_ == 0) {
      is_finished_ = is_finished_ || input->is_at_end();
      if (is_finished_) return false;
      if (!is_block_compressed_ && !input->peek(4).starts_with(sync_escape)) return true;
      is_finished_ = input->offset() >= split.end;
      if (input->read_exact(sync_marker_.size()) != sync_marker_)
        input->throw_error("a sync marker is corrupt");
      if (is_block_compressed_ && !is_finished_) start_block();
    }
    return true;
  }

  std::unique_ptr<ByteReader> open_decompressed(std::string_view compressed) const {
    return std::make_unique<ByteReader>(
        codec_->open(std::make_unique<ByteReader>(compressed, split.path)), split.path);
  }

  void read_record(Buffer& rows) {
    const std::size_t size = input->read_big_endian<std::uint32_t>();
    const std::size_t key_size = input->read_big_endian<std::uint32_t>();
    const std::size_t limit = split.options.record_limit;
    if (key_size > size || size > limit)
      input->throw_error("a record's length is corrupt, or exceeds the record size limit");
    decode_writable(type.key, *input, key_size, rows);
    if (codec_ == nullptr) return decode_writable(type.value, *input, size - key_size, rows);
    const std::unique_ptr<ByteReader> value = open_decompressed(input->read_exact(size - key_size));
    const std::size_t value_size = value->peek(limit + 1).size();
    if (value_size > limit) input->throw_error("a value exceeds the record size limit");
    decode_writable(type.value, *value, value_size, rows);
  }

  void start_block() {
    remaining_block_records_ = read_length(*input, std::numeric_limits<std::int32_t>::max());
    for (Section& section : sections_) {
      section.compressed =
          input->read_exact(read_length(*input, std::numeric_limits<std::int32_t>::max()));
      section.uncompressed = open_decompressed(section.compressed);
    }
    if (remaining_block_records_ == 0) finish_block();
  }

  void read_from_block(Buffer& rows) {
    const std::size_t limit = split.options.record_limit;
    decode_writable(type.key, *sections_[1].uncompressed,
                    read_length(*sections_[0].uncompressed, limit), rows);
    decode_writable(type.value, *sections_[3].uncompressed,
                    read_length(*sections_[2].uncompressed, limit), rows);
    if (--remaining_block_records_ == 0) finish_block();
  }

  /// Reading each section to its end also lets its codec check its checksum.
  void finish_block() {
    for (const Section& section : sections_) {
      if (!section.compressed.empty() && !section.uncompressed->is_at_end())
        input->throw_error("a block holds more data than its record count specifies");
    }
  }

  struct Section {
    std::string compressed;
    std::unique_ptr<ByteReader> uncompressed;
  };

  const Codec* codec_ = nullptr;
  bool is_block_compressed_ = false;
  bool is_finished_ = false;
  std::string sync_marker_;          // With its escape.
  std::array<Section, 4> sections_;  // Key lengths, keys, value lengths, values.
  std::size_t remaining_block_records_ = 0;
};

SequenceRows::SequenceRows(Split& split) : parser_(std::make_unique<Parser>(split)) {}
SequenceRows::~SequenceRows() = default;

const RecordType& SequenceRows::get_record_type() const { return parser_->type; }
std::size_t SequenceRows::read_rows(Buffer& rows) { return parser_->next(rows); }
std::uint64_t SequenceRows::get_offset() const { return parser_->input->offset(); }

void SequenceRows::check_types(const Schema& key, const Schema& value) const {
  const std::string actual_types =
      describe_type(get_record_type().key) + " and " + describe_type(get_record_type().value);
  const std::string expected_types = describe_type(key) + " and " + describe_type(value);
  if (actual_types != expected_types)
    throw Error(fmt::format("{} holds {}, but the job reads {}", parser_->split.path, actual_types,
                            expected_types));
}

}  // namespace faro::detail
