#pragma once

#include <faro/faro.hpp>

#include <queue>

/// The second stage of `wordcount -D top=N`: most frequent first, ties by word.
struct TopWords {
  struct Key {
    faro::LongWritable count = 0;
    faro::Text word;

    void serialize(auto& ar, unsigned /*version*/) {
      ar& faro::descending("count", count) & faro::field("word", word);
    }
  };
  using OutputKey = faro::Text;
  using OutputValue = faro::LongWritable;
  static constexpr int reducers = 1;

  std::uint64_t limit = 0;
  std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> top_counts;
  std::uint64_t written_count = 0;

  // Words arrive in order, so one that ties with the minimum of `top_counts` is not in the result.
  void map(std::string_view word, std::int64_t count, auto& out) {
    if (top_counts.size() == limit) {
      if (count <= top_counts.top()) return;
      top_counts.pop();
    }
    top_counts.push(count);
    out.write(Key{count, faro::Text(word)});
  }

  void reduce(const Key& key, auto /*nulls*/, auto& out) {
    if (written_count++ < limit) out.write(key.word, key.count);
  }
};
