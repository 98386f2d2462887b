#include "inputs/values/series_file.hpp"

#include <fmt/core.h>

#include "inputs/files/number_table.hpp"

namespace septa::inputs {

Series read_series_file(const std::string& path, Range range, const Origin& origin) {
  constexpr std::size_t limit = std::size_t{256} << 20U;
  const NumberTable table(TextSource(unpacked_bytes(path, limit, origin)), RowLength::two,
                          Keep::everything);
  if (table.rows() == 0)
    refuse(origin, fmt::format("is {}, which holds no numbers. Write a time and a value on each "
                               "line, as text.",
                               path));
  const bool time_is_second =
      table.header().size() == 2 && lower_case(without_unit(table.header()[1])) == "time";

  Series series;
  table.visit_rows([&](const TableRow& row) {
    const auto fail = [&](const std::string& complaint) {
      refuse(origin, fmt::format("reads {}: {}", table.place_of_line(row.line), complaint));
    };
    if (row.values.size() != 2)
      fail(
          fmt::format("a row holds two numbers, a time and a value, but this one has {}. With "
                      "decimal commas, set the columns apart with semicolons.",
                      row.values.size()));
    const double time = row.values[time_is_second ? 1 : 0];
    const double value = row.values[time_is_second ? 0 : 1];
    if (const char* rule = broken_rule(time, Range::any))
      fail(fmt::format("the time is {}, but {}", time, rule));
    if (!series.times.empty() && time <= series.times.back())
      fail(
          fmt::format("the time {} follows {}, but times must increase. Sort the rows, and for a "
                      "jump use interpolate: step.",
                      time, series.times.back()));
    if (const char* rule = broken_rule(value, range))
      fail(fmt::format("the value is {}, but {}", value, rule));
    series.times.push_back(time);
    series.values.push_back(value);
    return true;
  });
  return series;
}

}  // namespace septa::inputs
