#include "outputs/history.hpp"

#include <stdexcept>
#include <string_view>
#include <utility>

#include "outputs/csv.hpp"
#include "outputs/reading_columns.hpp"

namespace septa {
namespace {

constexpr std::size_t flush_bytes = std::size_t{256} * 1024;

std::string header(const Readings& readings) {
  std::string text = "step,time,";
  for_each_reading(readings, [&](NameParts parts, double) {
    std::string name;
    for (const std::string_view part : parts) name.append(part).push_back('.');
    name.pop_back();
    text += csv_name(name) + ',';
  });
  return text + "step_size\n";
}

}  // namespace

void History::add(Index step, double time, double step_size, const Readings& readings) {
  int count = 0;
  for_each_reading(readings, [&](NameParts, double) { ++count; });
  if (reading_count_ < 0) {
    reading_count_ = count;
    pending_ = header(readings);
  }
  if (count != reading_count_) throw std::logic_error("the columns of the history have changed");

  const auto add_cell = [&](double value) {
    pending_ += ',';
    append_number(pending_, value);
  };
  pending_ += std::to_string(step);
  add_cell(time);
  for_each_reading(readings, [&](NameParts, double value) { add_cell(value); });
  add_cell(step_size);
  pending_ += '\n';
  if (pending_.size() >= flush_bytes) flush();
}

void History::flush() {
  if (pending_.empty()) return;
  file_.append(pending_);
  pending_.clear();
}

void History::close() {
  flush();
  file_.close();
}

}  // namespace septa
