// Operations on tables whose columns are known at run time. docs/tables.md has their rules.
#pragma once

#include <faro/flow.hpp>
#include <faro/record_batch.hpp>
#include <faro/table_format_options.hpp>
#include <faro/table_syntax.hpp>

namespace faro {

class TableNode;

/// Passes any number of batches to `emit`, for one input batch.
using BatchFunction = std::function<void(const RecordBatch& input, const BatchConsumer& emit)>;

/// An immutable description of a table's rows. An operation checks its arguments and returns a new
/// table. Stages run only in `write`, `materialize`, `collect` and `read_local`, which every rank
/// must call, and they read only the columns that the result needs. A table must not outlive its
/// Flow.
class Table {
 public:
  explicit Table(std::shared_ptr<const TableNode> node) : node_(std::move(node)) {}

  const TableSchema& get_schema() const;
  /// For libraries that add operations.
  const std::shared_ptr<const TableNode>& get_node() const { return node_; }

  Table select(const ColumnNames& columns) const;
  /// Keeps the rows for which all comparisons are true.
  Table filter(const std::vector<Comparison>& comparisons) const;
  /// One row per key, in key order: the keys, and then the aggregates. Without keys, one row.
  Table group_by(const ColumnNames& keys, const std::vector<Aggregation>& aggregations) const;
  /// A stable sort, with nulls last.
  Table order_by(const std::vector<SortKey>& keys, const RowLimit& limit = {}) const;
  /// The first row of each key, in key order. Without keys, all columns form the key.
  Table distinct(const ColumnNames& keys = {}) const;
  /// This table's columns, and then those of `right` that are not keys, in key order.
  Table join(const Table& right, const std::vector<JoinKey>& keys,
             JoinType type = JoinType::inner) const;

  /// Calls `function` for each batch of rows. The batches that it emits must match `schema`.
  Table map_batches(TableSchema schema, BatchFunction function) const;
  /// Calls `function` once per key, with all rows of that key in one batch and in input order. That
  /// batch is not limited by the memory budget.
  Table map_groups(const ColumnNames& keys, TableSchema schema, BatchFunction function) const;

  /// Writes the job's part files.
  void write() const;
  /// Computes the rows now and stores them within the memory budget, for a table with several uses.
  Table materialize() const;
  /// Passes all rows of a small table to `consume`, in order, on every rank.
  void collect(const BatchConsumer& consume) const;
  /// Passes each row to `consume` on one rank. Each rank receives its rows in order.
  void read_local(const BatchConsumer& consume) const;

 private:
  std::shared_ptr<const TableNode> node_;
};

/// A table in files of one format. It reads their schema, or infers it from a sample, at once.
Table read_table(Flow& flow, const Files& files, const TableFormatOptions& options = {});

/// A table of the batches that `produce` emits on each rank, in rank order. `produce` is called
/// each time that the table is read.
Table make_table(Flow& flow, TableSchema schema,
                 std::function<void(const BatchConsumer& emit)> produce);

}  // namespace faro
