#pragma once

#include <string_view>

namespace faro::detail {

/// A stream of blocks.
class BlockSource {
 public:
  virtual ~BlockSource() = default;

  /// Returns the next block, which is padded and valid until the next call. At the end of the
  /// stream, every call returns an empty block.
  virtual std::string_view next() = 0;
};

/// A range over the results of `source.next()`, up to the first empty block.
template <class Source>
class BlockRange {
 public:
  struct End {};

  explicit BlockRange(Source& source) : source_(source), block_(source.next()) {}

  BlockRange begin() const { return *this; }
  End end() const { return {}; }

  std::string_view operator*() const { return block_; }
  void operator++() { block_ = source_.next(); }
  bool operator==(End /*end*/) const { return block_.empty(); }

 private:
  Source& source_;
  std::string_view block_;
};

}  // namespace faro::detail
