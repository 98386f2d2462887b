#include "grid/origin.hpp"

#include "kernels/error.hpp"

namespace septa {

void refuse(const Origin& origin, const std::string& complaint) {
  const std::string place = origin.place.empty() ? "" : origin.place + ": ";
  const std::string key = origin.key.empty() ? "" : origin.key + " ";
  throw InputError(place + key + complaint);
}

}  // namespace septa
