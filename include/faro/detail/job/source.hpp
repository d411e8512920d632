// The interface between the engine and anything that a stage reads.
#pragma once

#include <faro/detail/util/block_source.hpp>
#include <faro/sources.hpp>
#include <faro/split.hpp>

#include <map>
#include <vector>

namespace faro {
class DecodedFile;
}

namespace faro::detail {

/// One unit of input: a file, a range of numbers or a part of a dataset.
struct InputItem {
  std::string path;
  std::uint64_t size = 0;
  std::int64_t modified_time = 0;  ///< In nanoseconds, as is `changed_time`.
  std::int64_t changed_time = 0;
  std::uint32_t cost_per_byte = 1;  ///< Relative to uncompressed text.
  int required_rank = -1;           ///< The only rank that can read it, or -1 for any rank.
  std::string metadata{};

  /// How a compressed or converted file is split. The engine sets this and the members below.
  enum class Access {
    direct,   ///< By offsets on disk, if at all.
    indexed,  ///< By decoded offsets, which any rank can seek to.
    stream,   ///< By decoded offsets, as one rank decodes it.
  };
  Access access = Access::direct;
  bool is_converted = false;  ///< Whether decoding includes the conversion to UTF-8.
  std::uint64_t decoded_size = 0;
  std::string seek_index{};

  /// The size that the offsets of its ranges refer to.
  std::uint64_t get_split_extent() const { return access == Access::indexed ? decoded_size : size; }
  std::uint64_t get_cost_per_byte() const { return access == Access::indexed ? 1 : cost_per_byte; }
  std::uint64_t get_cost() const { return get_split_extent() * get_cost_per_byte(); }

  void serialize(auto& ar, unsigned /*version*/) {
    ar& path& size& modified_time& changed_time& cost_per_byte& required_rank& metadata;
    ar& access& is_converted& decoded_size& seek_index;
  }
};

struct InputListing {
  std::vector<InputItem> items{};          ///< In input order. All have a required rank, or none.
  std::vector<InputItem> dependencies{};   ///< Other files that the result depends on.
  std::uint64_t split_size = 0;            ///< If not 0, as in InputFiles::set_split_size.
  std::uint64_t min_split_size = 4 << 10;  ///< Work stealing makes no smaller tasks.
  std::vector<std::string> notes{};
  std::map<std::string, std::int64_t, std::less<>> counters{};
};

/// A range of bytes in one InputItem. The item's last range ends at `Split::end_of_item`.
struct InputRange {
  std::uint32_t item_index = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  void serialize(auto& ar, unsigned /*version*/) { ar& item_index& begin& end; }
};

/// The services of the task that reads a split.
class SplitContext {
 public:
  virtual ~SplitContext() = default;
  virtual const InputOptions& get_options() const = 0;
  /// Reports progress, and throws if the job has failed elsewhere or must stop.
  virtual void advance(std::uint64_t byte_count) = 0;
  virtual void add_to_counter(std::string_view name, std::int64_t amount) = 0;
  /// Logs a bad record, or throws `message` if the job may skip no more of them.
  virtual void skip_record(const std::string& message, std::string_view record) = 0;
  /// The decoded bytes of the split's item, unless its access is `direct`.
  virtual DecodedFile* get_decoded_file() = 0;
};

/// The engine cuts the items of a source into ranges, and assigns those to tasks.
///
/// A subclass that also has `void read(InputSplit&, auto&& map) const` can be given to `Flow`.
class Source {
 public:
  virtual ~Source() = default;
  /// Runs on one rank.
  virtual InputListing list_items(const InputOptions& options) const = 0;
  virtual bool is_splittable(const InputItem& item, const InputOptions& options) const = 0;
  virtual std::unique_ptr<InputSplit> open_split(const InputItem& item, const InputRange& range,
                                                 SplitContext& context) const = 0;
  /// Throws if an item or a dependency has changed since it was listed.
  virtual void check_unchanged(const InputItem& /*item*/) const {}
  /// Whether the items are files that may be split after they are decompressed.
  virtual bool has_decodable_items() const { return false; }
  /// Whether they may also be split after their conversion to UTF-8.
  virtual bool converts_text() const { return false; }
  /// As the reader's function of this name, in split.hpp. Returns nothing if there is none.
  virtual std::optional<std::uint64_t> find_next_record(InputSplit& /*split*/) const { return {}; }
  /// Whether its tasks, and the ranks that run them, are independent of timing.
  virtual bool has_fixed_tasks() const { return false; }
  /// The dataset that it reads, or null.
  virtual const DatasetState* get_dataset() const { return nullptr; }
  virtual bool can_skip_records() const { return false; }
  virtual bool uses_option(InputOption /*option*/) const { return false; }
};

/// The part of a record reader that does not depend on the types of its records.
class InputFormat {
 public:
  virtual ~InputFormat() = default;
  virtual bool is_splittable() const = 0;
  virtual void inspect(InputFiles& files) const = 0;
  virtual bool declares_options() const = 0;
  virtual bool uses_option(InputOption option) const = 0;
  virtual std::optional<std::uint64_t> find_next_record(Split& split) const = 0;
};

/// What a dataset's source opens.
struct BlockSplit : InputSplit {
  std::unique_ptr<BlockSource> blocks;
};

/// Its splits are of the type `Split`.
std::shared_ptr<const Source> make_file_source(Files files,
                                               std::unique_ptr<const InputFormat> format);
/// Its splits are of the type `InputSplit`, with `begin` and `end` in numbers.
std::shared_ptr<const Source> make_number_source(Numbers numbers);
/// Its splits are of the type `BlockSplit`.
std::shared_ptr<const Source> make_dataset_source(std::shared_ptr<const DatasetState> dataset);

/// The entries of this rank's parts, in order. `dataset` must outlive the result.
std::unique_ptr<BlockSource> read_local_parts(const DatasetState& dataset);
std::uint64_t get_local_record_count(const DatasetState& dataset);

}  // namespace faro::detail
