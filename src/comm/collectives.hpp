// Communicator's collectives, for any type that Boost.Serialization supports.
#pragma once

#include "comm/communicator.hpp"
#include "util/serialization.hpp"

namespace faro {

template <class T>
std::vector<T> deserialize_each(std::vector<std::string> serialized) {
  std::vector<T> objects;
  objects.reserve(serialized.size());
  for (std::string& bytes : serialized)
    objects.push_back(deserialize_from_string<T>(std::move(bytes)));
  return objects;
}

/// Calls `make_value` on the root, and returns its result on every rank.
template <class MakeValue>
auto broadcast(Communicator& communicator, MakeValue make_value) {
  return deserialize_from_string<decltype(make_value())>(
      communicator.broadcast([&] { return serialize_to_string(make_value()); }));
}

/// Returns the values in rank order on the root, and an empty vector on other ranks.
template <class T>
std::vector<T> gather(Communicator& communicator, const T& local_value) {
  return deserialize_each<T>(communicator.gather(serialize_to_string(local_value)));
}

template <class T>
std::vector<T> all_gather(Communicator& communicator, const T& local_value) {
  return deserialize_each<T>(communicator.all_gather(serialize_to_string(local_value)));
}

}  // namespace faro
