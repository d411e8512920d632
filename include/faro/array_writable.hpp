#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

namespace faro {

/// A sequence of Writables that holds up to `InlineCapacity` elements without allocating. Arrays
/// order element by element, and print comma-separated.
template <class T, std::size_t InlineCapacity = (sizeof(T) <= 8 ? 8 : 4)>
class ArrayWritable {
 public:
  using value_type = T;

  ArrayWritable() = default;
  ArrayWritable(std::initializer_list<T> elements) {
    for (const T& element : elements) push_back(element);
  }

  std::size_t size() const { return is_inline() ? inline_size_ : heap_elements_.size(); }
  bool empty() const { return size() == 0; }
  T* begin() { return is_inline() ? inline_elements_.data() : &heap_elements_.front().element; }
  const T* begin() const {
    return is_inline() ? inline_elements_.data() : &heap_elements_.front().element;
  }
  T* data() { return begin(); }
  const T* data() const { return begin(); }
  T* end() { return begin() + size(); }
  const T* end() const { return begin() + size(); }
  T& operator[](std::size_t i) { return begin()[i]; }
  const T& operator[](std::size_t i) const { return begin()[i]; }

  void push_back(T element) {
    if (is_inline() && inline_size_ < InlineCapacity) {
      inline_elements_[inline_size_++] = std::move(element);
      return;
    }
    for (std::size_t i = 0; i < inline_size_; ++i)
      heap_elements_.push_back({std::move(inline_elements_[i])});
    inline_size_ = 0;
    heap_elements_.push_back({std::move(element)});
  }

  void resize(std::size_t count) {
    if (count < size()) {
      if (is_inline()) inline_size_ = count;
      if (!is_inline()) heap_elements_.resize(count);
    }
    while (size() < count) push_back(T{});
  }

  void clear() { resize(0); }

  friend bool operator==(const ArrayWritable& a, const ArrayWritable& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator<(const ArrayWritable& a, const ArrayWritable& b) {
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  struct Cell {  // Prevents std::vector<bool> from packing its elements.
    T element;
  };

  bool is_inline() const { return heap_elements_.empty(); }

  std::array<T, InlineCapacity> inline_elements_{};
  std::size_t inline_size_ = 0;
  std::vector<Cell> heap_elements_;
};

}  // namespace faro
