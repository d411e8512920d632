#pragma once

#include <parquet/types.h>

#include "formats/parquet/arrow_module.hpp"

namespace faro {

static_assert(sizeof(ByteArray) == sizeof(parquet::ByteArray) &&
              offsetof(ByteArray, data) == offsetof(parquet::ByteArray, ptr) &&
              sizeof(parquet::FixedLenByteArray) == sizeof(const char*) &&
              static_cast<int>(PhysicalType::fixed_byte_array) ==
                  parquet::Type::FIXED_LEN_BYTE_ARRAY);

/// Calls `visit` with an object of Arrow's tag type for `type`.
auto visit_physical_type(parquet::Type::type type, auto&& visit) {
  switch (type) {
    case parquet::Type::BOOLEAN: return visit(parquet::BooleanType());
    case parquet::Type::INT32: return visit(parquet::Int32Type());
    case parquet::Type::INT64: return visit(parquet::Int64Type());
    case parquet::Type::INT96: return visit(parquet::Int96Type());
    case parquet::Type::FLOAT: return visit(parquet::FloatType());
    case parquet::Type::DOUBLE: return visit(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY: return visit(parquet::ByteArrayType());
    default: return visit(parquet::FLBAType());
  }
}

ParquetLeaf describe_leaf(const parquet::ColumnDescriptor& descriptor);
std::unique_ptr<ParquetFile> read_arrow_metadata(const std::string& path);
std::unique_ptr<ParquetWriter> open_arrow_writer(ParquetWriterOptions options);

}  // namespace faro
