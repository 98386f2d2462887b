#include "outputs/history.hpp"

#include <stdexcept>
#include <string_view>
#include <utility>

#include "grid/grid.hpp"
#include "outputs/csv.hpp"

namespace septa {
namespace {

constexpr std::size_t flush_bytes = std::size_t{256} * 1024;

using NameParts = std::initializer_list<std::string_view>;

/// Calls `visit(name parts, value)` for each column. The parts are joined for the header only, so
/// a row builds no names.
template <class Visit>
void for_each_reading(const Readings& readings, Visit visit) {
  for (const auto& [probe, fields] : readings.probes)
    for (const auto& [field, value] : fields) visit(NameParts{probe, field}, value);
  for (const auto& [name, value] : readings.totals) visit(NameParts{name}, value);
  for (const auto& [field, sides] : readings.boundary_flux)
    for (const auto& [side, value] : sides) visit(NameParts{"boundary_flux", field, side}, value);
  for (const auto& [field, sides] : readings.diffusive_flux)
    for (const auto& [side, value] : sides) visit(NameParts{"diffusive_flux", field, side}, value);
  for (const auto& [solid, force] : readings.forces)
    for (std::size_t axis = 0; axis < force.size(); ++axis)
      visit(NameParts{"forces", solid, axis_names.at(axis)}, force[axis]);
  for (const auto& [well, values] : readings.wells)
    for (const auto& [quantity, value] : values) visit(NameParts{"wells", well, quantity}, value);
  for (const auto& [exchange, values] : readings.exchanges)
    for (const auto& [quantity, value] : values)
      visit(NameParts{"exchanges", exchange, quantity}, value);
  for (const auto& [field, value] : readings.balance) visit(NameParts{"balance", field}, value);
}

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
