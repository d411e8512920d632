// The C++ form of `sum_batches_with_faro` in python_jobs.py.
#include <faro/run.hpp>
#include <faro/table.hpp>

struct BucketSums {
  faro::Format default_format = faro::Format::csv;

  static void assign_buckets(const faro::RecordBatch& batch, const faro::BatchConsumer& emit) {
    faro::ColumnBuilder buckets({faro::TypeId::int64});
    for (const std::int64_t id : batch.columns[0].get_values<std::int64_t>())
      buckets.append_value(id / 3600);
    emit({batch.row_count, {buckets.get_column(), batch.columns[1]}});
  }

  static void drive(faro::Flow& flow) {
    faro::read_table(flow, flow.inputs())
        .select({"id6", "v2"})
        .map_batches(faro::parse_schema("bucket:int64,v2:int64"), assign_buckets)
        .group_by({"bucket"}, {{"sum", "v2"}})
        .write();
  }
};

int main(int argc, char** argv) { return faro::run<BucketSums>(argc, argv); }
