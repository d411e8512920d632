#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "module.hpp"

namespace faro {
namespace {

using parquet::Repetition;
using parquet::schema::GroupNode;

std::shared_ptr<const parquet::LogicalType> make_logical_type(const ColumnType& type) {
  using Type = parquet::LogicalType;
  if (type.is_integer()) {
    const TypeId smallest = type.is_signed_integer() ? TypeId::int8 : TypeId::uint8;
    return Type::Int(8 << (static_cast<int>(type.id) - static_cast<int>(smallest)),
                     type.is_signed_integer());
  }
  switch (type.id) {
    case TypeId::null: return Type::Null();
    case TypeId::text: return Type::String();
    case TypeId::date: return Type::Date();
    case TypeId::decimal: return Type::Decimal(type.precision, type.scale);
    case TypeId::timestamp:
      return Type::Timestamp(
          type.is_utc, type.scale == 3
                           ? Type::TimeUnit::MILLIS
                           : (type.scale == 6 ? Type::TimeUnit::MICROS : Type::TimeUnit::NANOS));
    default: return Type::None();
  }
}

parquet::schema::NodeVector make_nodes(const std::vector<ParquetField>& fields);

parquet::schema::NodePtr make_node(const ParquetField& field) {
  const Repetition::type repetition =
      field.is_optional ? Repetition::OPTIONAL : Repetition::REQUIRED;
  if (field.shape == ParquetField::Shape::leaf) {
    return parquet::schema::PrimitiveNode::Make(
        field.name, repetition, make_logical_type(field.type),
        static_cast<parquet::Type::type>(field.physical_type),
        field.physical_type == PhysicalType::fixed_byte_array ? int{sizeof(Int128)} : -1);
  }
  const parquet::schema::NodeVector children = make_nodes(field.children);
  if (field.shape == ParquetField::Shape::group)
    return GroupNode::Make(field.name, repetition, children);
  const bool is_list = field.shape == ParquetField::Shape::list;
  return GroupNode::Make(
      field.name, repetition,
      {GroupNode::Make(is_list ? "list" : "key_value", Repetition::REPEATED, children)},
      is_list ? parquet::LogicalType::List() : parquet::LogicalType::Map());
}

parquet::schema::NodeVector make_nodes(const std::vector<ParquetField>& fields) {
  parquet::schema::NodeVector nodes;
  for (const ParquetField& field : fields) nodes.push_back(make_node(field));
  return nodes;
}

class CallbackStream final : public arrow::io::OutputStream {
 public:
  explicit CallbackStream(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  arrow::Status Close() override {
    write_ = nullptr;
    return arrow::Status::OK();
  }
  bool closed() const override { return !write_; }
  arrow::Result<std::int64_t> Tell() const override { return size_; }

  arrow::Status Write(const void* data, std::int64_t size) override {
    if (write_) write_({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    size_ += size;
    return arrow::Status::OK();
  }

 private:
  std::function<void(std::string_view)> write_;
  std::int64_t size_ = 0;
};

class ArrowWriter final : public ParquetWriter {
 public:
  explicit ArrowWriter(ParquetWriterOptions options)
      : stream_(std::make_shared<CallbackStream>(std::move(options.write))) {
    const auto page_size = static_cast<std::int64_t>(options.page_size);
    const arrow::Compression::type codec =
        options.codec_name == "lz4"
            ? arrow::Compression::LZ4  // Parquet's LZ4_RAW.
            : arrow::util::Codec::GetCompressionType(options.codec_name).ValueOrDie();
    parquet::WriterProperties::Builder properties;
    properties.memory_pool(arrow::system_memory_pool())
        ->compression(codec)
        ->data_pagesize(page_size)
        ->dictionary_pagesize_limit(page_size)
        ->enable_page_checksum()
        ->disable_write_page_index();  // It would stay in memory until the file is closed.
    file_ = parquet::ParquetFileWriter::Open(
        stream_,
        std::static_pointer_cast<GroupNode>(
            GroupNode::Make("schema", Repetition::REQUIRED, make_nodes(options.fields))),
        properties.build());
  }

  // Arrow's destructor writes the footer of an unfinished file, which nothing must receive.
  ~ArrowWriter() override { std::ignore = stream_->Close(); }

  void write_levels(std::size_t leaf_index, std::size_t level_count,
                    const LevelBuffers& buffers) override {
    if (row_group_ == nullptr) row_group_ = file_->AppendBufferedRowGroup();
    parquet::ColumnWriter& column = *row_group_->column(static_cast<int>(leaf_index));
    visit_physical_type(column.type(), [&]<class Tag>(Tag) {
      static_cast<parquet::TypedColumnWriter<Tag>&>(column).WriteBatch(
          static_cast<std::int64_t>(level_count), buffers.definition_levels,
          buffers.repetition_levels, reinterpret_cast<const typename Tag::c_type*>(buffers.values));
    });
  }

  void end_row_group() override {
    if (row_group_ != nullptr) std::exchange(row_group_, nullptr)->Close();
  }

  void close() override { file_->Close(); }

 private:
  std::shared_ptr<CallbackStream> stream_;
  std::unique_ptr<parquet::ParquetFileWriter> file_;
  parquet::RowGroupWriter* row_group_ = nullptr;
};

}  // namespace

std::unique_ptr<ParquetWriter> open_arrow_writer(ParquetWriterOptions options) {
  return std::make_unique<ArrowWriter>(std::move(options));
}

}  // namespace faro
