#pragma once
// Messages for people.

#include <string>

#include "kernels/box.hpp"

namespace septa {

/// Writes a line to standard error. It never throws: a full log must not end a run.
void tell(const std::string& line);

/// "0.42 s", "12 s", "3 min 05 s", "2 h 03 min"
std::string format_duration(double seconds);
/// "512 B", "1.5 MB", "16.1 GB", in powers of 1000
std::string format_bytes(double bytes);
/// "1 step", "1,200 steps"
std::string format_count(Index count, const std::string& noun);

}  // namespace septa
