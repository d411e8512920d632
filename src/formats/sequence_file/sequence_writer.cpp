#include "formats/sequence_file/sequence_writer.hpp"

#include <random>

#include "io/content_type.hpp"

namespace faro {

SequenceWriter::SequenceWriter(const RecordType& type, const Codec* codec)
    : type_(type), codec_(codec) {
  // Inside a SequenceFile, Hadoop frames LZO without lzop's container.
  if (codec != nullptr && codec->name == "lzo") codec_ = find_codec(&Codec::name, "lzo_deflate");
  thread_local std::mt19937 random(std::random_device{}());
  for (std::uint32_t& word : sync_marker_) word = static_cast<std::uint32_t>(random());
}

void SequenceWriter::write_header(Buffer& out) const {
  out.append(sequence_file_magic);
  write_hadoop_text(out, get_hadoop_class(type_.key));
  write_hadoop_text(out, get_hadoop_class(type_.value));
  out.append_raw(codec_ != nullptr);  // The compression flag.
  out.append_raw(codec_ != nullptr);  // The block compression flag.
  if (codec_ != nullptr) {
    const std::string package = codec_->name == "lzo_deflate" ? "com.hadoop.compression.lzo."
                                                              : "org.apache.hadoop.io.compress.";
    write_hadoop_text(out, package + std::string(codec_->hadoop_class));
  }
  out.append_raw(std::uint32_t{0});  // No metadata.
  out.append_raw(sync_marker_);
}

void SequenceWriter::write_block(std::string_view rows, std::uint64_t record_count,
                                 Buffer& out) const {
  if (record_count == 0) return;
  out.append(sync_escape);
  out.append_raw(sync_marker_);
  if (codec_ == nullptr) {
    write_uncompressed(rows.data(), record_count, out);
  } else {
    write_compressed(rows.data(), record_count, out);
  }
}

void SequenceWriter::skip_custom_text(const char*& row) const {
  if (type_.text_form == TextForm::custom) read_length_prefixed(row);
}

void SequenceWriter::write_uncompressed(const char* row, std::uint64_t record_count,
                                        Buffer& out) const {
  for (; record_count > 0; --record_count) {
    out.extend(8);
    const std::size_t start = out.size();
    const auto store_length = [&](std::size_t offset) {
      store_big_endian<std::uint32_t>(out.data() + offset, out.size() - start);
    };
    encode_writable(type_.key, row, out);
    store_length(start - 4);
    encode_writable(type_.value, row, out);
    store_length(start - 8);
    skip_custom_text(row);
  }
}

void SequenceWriter::write_compressed(const char* row, std::uint64_t record_count,
                                      Buffer& out) const {
  write_vint(out, static_cast<std::int64_t>(record_count));
  std::array<Buffer, 4> sections;  // Key lengths, keys, value lengths, values.
  const auto append_field = [&](const Schema& schema, Buffer& lengths, Buffer& items) {
    const std::size_t start = items.size();
    encode_writable(schema, row, items);
    write_vint(lengths, static_cast<std::int64_t>(items.size() - start));
  };
  for (; record_count > 0; --record_count) {
    append_field(type_.key, sections[0], sections[1]);
    append_field(type_.value, sections[2], sections[3]);
    skip_custom_text(row);
  }
  Buffer compressed;
  for (const Buffer& section : sections) {
    compressed.clear();
    codec_->encode(section.view(), compressed);
    write_hadoop_text(out, compressed.view());
  }
}

}  // namespace faro
