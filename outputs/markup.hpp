#pragma once

#include <string>
#include <string_view>

namespace septa {

/// `text` as it must be written in XML or HTML, between tags or in an attribute in double quotes.
std::string xml_escaped(std::string_view text);

}  // namespace septa
