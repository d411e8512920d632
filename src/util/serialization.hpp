// Boost.Serialization, for control messages and checkpoint records. Never for the shuffle.
#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>

namespace faro {

inline constexpr unsigned archive_flags = boost::archive::no_header | boost::archive::no_codecvt;

template <class T>
std::string serialize_to_string(const T& object) {
  std::stringbuf bytes;
  boost::archive::binary_oarchive(bytes, archive_flags) << object;
  return std::move(bytes).str();
}

template <class T>
T deserialize_from_string(std::string serialized) {
  std::stringbuf bytes(std::move(serialized));
  T object{};
  boost::archive::binary_iarchive(bytes, archive_flags) >> object;
  return object;
}

}  // namespace faro
