#pragma once

#include <string>

namespace septa {

/// Where the user wrote a value, kept so that a fault found later can point back to it.
struct Origin {
  std::string place;  ///< "crust.yaml:14:19", or "--set" for an override
  std::string key;    ///< "scalars.T.conductivity"
  std::string text;   ///< the value as written, if it is short
};

/// Throws InputError("<place>: <key> <complaint>"). The complaint gives value, rule and remedy.
[[noreturn]] void refuse(const Origin& origin, const std::string& complaint);

}  // namespace septa
