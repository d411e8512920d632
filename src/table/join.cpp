// Plans a sort-merge join.
//
// The probe rows of one key may be divided among partitions, each of which then gets a copy of the
// key's build rows. The left side is the probe side, unless it is small and has unique keys; either
// way, the rows of a key are in the order of the left side, and then of the right.
#include <fmt/format.h>

#include "table/join_reducer.hpp"
#include "table/operations.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

class JoinNode final : public TableNode {
 public:
  JoinNode(const NodePointer& left, const NodePointer& right, const std::vector<JoinKey>& keys,
           JoinType type)
      : TableNode(left->engine, {}), type_(type) {
    if (keys.empty()) throw UsageError("a join needs at least one key");
    const bool has_right_columns = type != JoinType::semi && type != JoinType::anti;
    accepts_any_column =
        left->accepts_any_column || (right->accepts_any_column && has_right_columns);
    TableSchema left_schema = left->schema;
    TableSchema right_schema = right->schema;
    for (const JoinKey& key : keys) {
      left_keys_.push_back(get_column_index(left_schema, key.left));
      right_keys_.push_back(get_column_index(right_schema, key.right));
    }
    // A column may be in several keys, so a change of its type can affect an earlier key.
    for (std::size_t i = 0; i < keys.size() * keys.size(); ++i)
      unify_types(left_schema[left_keys_[i % keys.size()]],
                  right_schema[right_keys_[i % keys.size()]]);
    left_ = make_conversion_node(left, std::move(left_schema));
    right_ = make_conversion_node(right, std::move(right_schema));
    add_left_columns();
    if (has_right_columns) add_right_columns();
  }

  DatasetPointer run(const Projection& projection, Target target) const override {
    JoinPlan plan = make_plan(projection);
    prepare_small_side(plan);
    TableStage stage(engine, projection.apply(schema), target);
    plan.left.add_to_stage(stage);
    plan.right.add_to_stage(stage);
    stage.get_shared_key = [&](std::string_view key) -> std::optional<std::string> {
      if (get_role(key) == JoinRole::build) return std::nullopt;
      plan.divided_keys.emplace(remove_role(key));
      return std::string(remove_role(key)) + static_cast<char>(JoinRole::build);
    };
    stage.format_key = [&](std::string_view key) { return plan.left.keys.format_key(key); };
    stage.reduce = [&](Task& task) {
      RowWriter writer(task, stage);
      reduce_join_partition(plan, task, writer);
    };
    return engine.run_stage(stage);
  }

  NodePointer push_down_filter(Comparison comparison) const override {
    const std::size_t index = get_column_index(schema, comparison.column);
    const auto [left_index, right_index] = origins_[index];
    // The unmatched rows of one side have nulls for the other, which the filter must see.
    if (left_index ? keeps_unmatched_right() : keeps_unmatched_left()) return nullptr;
    const NodePointer& side = left_index ? left_ : right_;
    comparison.column = side->schema[left_index.value_or(right_index.value_or(0))].name;
    if (comparison.column != schema[index].name) return nullptr;  // Errors would misname it.
    auto join = std::make_shared<JoinNode>(*this);
    (left_index ? join->left_ : join->right_) = make_filter_node(side, {comparison});
    return join;
  }

 private:
  /// The indices of a result column in each side.
  struct ColumnOrigin {
    std::optional<std::size_t> left{};
    std::optional<std::size_t> right{};
  };

  bool keeps_unmatched_left() const {
    return type_ == JoinType::left || type_ == JoinType::full || type_ == JoinType::anti;
  }
  bool keeps_unmatched_right() const { return type_ == JoinType::right || type_ == JoinType::full; }

  static void unify_types(ColumnSchema& left, ColumnSchema& right) {
    const std::optional<ColumnType> type = find_common_type(left.type, right.type);
    if (!type) {
      throw UsageError(fmt::format(
          "cannot join column {} of the type {} with column {} of the type {}; give them one type, "
          "as in --types '{}:text'",
          quote(left.name), format_type(left.type), quote(right.name), format_type(right.type),
          left.type.id == TypeId::text ? right.name : left.name));
    }
    left.type = right.type = *type;
  }

  void add_left_columns() {
    schema = left_->schema;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      origins_.push_back({.left = i});
      schema[i].is_nullable = schema[i].is_nullable || keeps_unmatched_right();
    }
    for (std::size_t i = 0; keeps_unmatched_right() && i < left_keys_.size(); ++i)
      origins_[left_keys_[i]].right = right_keys_[i];
  }

  void add_right_columns() {
    for (std::size_t i = 0; i < right_->schema.size(); ++i) {
      if (std::find(right_keys_.begin(), right_keys_.end(), i) != right_keys_.end()) continue;
      ColumnSchema column = right_->schema[i];
      while (find_column(schema, column.name)) column.name += "_right";
      column.is_nullable = column.is_nullable || keeps_unmatched_left();
      schema.push_back(std::move(column));
      origins_.push_back({.right = i});
    }
  }

  JoinPlan make_plan(const Projection& projection) const {
    JoinPlan plan{type_,
                  {JoinRole::left_with_null, keeps_unmatched_left(), JoinRole::probe},
                  {JoinRole::right_with_null, keeps_unmatched_right(), JoinRole::build}};
    for (const std::size_t index : projection.indices) {
      const auto [left_index, right_index] = origins_[index];
      const bool starts_fragment = plan.fragments.empty() ||
                                   plan.fragments.back().is_in_left != left_index.has_value() ||
                                   plan.fragments.back().is_in_right != right_index.has_value();
      if (starts_fragment)
        plan.fragments.push_back({left_index.has_value(), right_index.has_value()});
      ++plan.fragments.back().column_count;
      const auto add_column = [&](JoinSide& side, std::size_t side_index) {
        if (starts_fragment) side.fragments.emplace_back();
        side.fragments.back().add_column(schema[index], side.projection.add_column(side_index));
      };
      if (left_index) add_column(plan.left, *left_index);
      if (right_index) add_column(plan.right, *right_index);
    }
    plan.left.projection.is_complete = projection.is_complete;
    plan.right.projection.is_complete = projection.is_complete && !plan.right.fragments.empty();
    open_side(plan.left, *left_, left_keys_);
    open_side(plan.right, *right_, right_keys_);
    return plan;
  }

  static void open_side(JoinSide& side, const TableNode& node,
                        const std::vector<std::size_t>& keys) {
    for (const std::size_t index : keys)
      side.keys.add_column(node.schema[index], side.projection.add_column(index));
    side.input = node.open(side.projection);
  }

  /// Sorts a side that is much smaller than the other in a stage of its own. A small left side with
  /// unique keys becomes the build side. A small side is also broadcast, so that rows of the other
  /// side that cannot be in the result are not shuffled. Only the broadcast depends on the memory
  /// budget, which may differ when a job resumes.
  void prepare_small_side(JoinPlan& plan) const {
    constexpr std::uint64_t min_size_ratio = 8;
    const bool is_left_small = plan.left.input.estimated_bytes < plan.right.input.estimated_bytes;
    JoinSide& small = is_left_small ? plan.left : plan.right;
    JoinSide& large = is_left_small ? plan.right : plan.left;
    if (small.input.estimated_bytes * min_size_ratio > large.input.estimated_bytes ||
        (large.keeps_unmatched && !is_left_small))
      return;

    sort_side(small);
    const auto key_count = static_cast<std::uint64_t>(engine.get_last_counter(key_counter));
    if (is_left_small && type_ != JoinType::semi && type_ != JoinType::anti &&
        engine.get_last_counter(repeated_key_counter) == 0)
      std::swap(small.role, large.role);

    constexpr std::size_t max_broadcast_bytes = 32 << 20;
    const std::size_t limit =
        std::min(max_broadcast_bytes, engine.get_settings().input.record_limit / 4);
    if (large.keeps_unmatched || get_dataset_size(*small.sorted) > limit) return;
    KeyFilter& filter = large.other_keys.emplace(key_count);
    const std::unique_ptr<BlockSource> blocks = engine.collect(*small.sorted);
    EntryReader entries(*blocks);
    for (Entry entry; entries.next(entry);) filter.insert(remove_role(entry.key()));
  }

  void sort_side(JoinSide& side) const {
    detail::Stage stage;
    side.add_to_stage(stage);
    stage.reduce = [&](Task& task) {
      std::int64_t& key_count = task.get_counter(key_counter);
      std::int64_t& repeated_count = task.get_counter(repeated_key_counter);
      std::string last_key;
      task.metrics.input_records =
          side.copy_rows(task.get_partition(), task.get_output(), [&](std::string_view key) {
            ++(key == last_key ? repeated_count : key_count);
            last_key = key;
          });
    };
    side.sorted = engine.run_stage(stage);
  }

  static constexpr std::string_view key_counter = "keys of the smaller input";
  static constexpr std::string_view repeated_key_counter = "repeated keys of the smaller input";

  JoinType type_;
  NodePointer left_;
  NodePointer right_;
  std::vector<std::size_t> left_keys_;
  std::vector<std::size_t> right_keys_;
  std::vector<ColumnOrigin> origins_;
};

}  // namespace

NodePointer make_join_node(const NodePointer& left, const NodePointer& right,
                           const std::vector<JoinKey>& keys, JoinType type) {
  return std::make_shared<JoinNode>(left, right, keys, type);
}

}  // namespace faro
