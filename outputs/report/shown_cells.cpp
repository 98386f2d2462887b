#include "outputs/report/shown_cells.hpp"

#include "grid/mesh.hpp"

namespace septa::report {
namespace {

constexpr int most_cells = 2048;  // more than a picture has pixels

int divided_up(int count, int by) { return (count + by - 1) / by; }

Message message_of(int rank, std::vector<double>& values) {
  return {rank, std::as_writable_bytes(std::span(values)).data(), values.size() * sizeof(double)};
}

}  // namespace

ShownCells::ShownCells(const Grid& grid, const Communicator& ranks) : ranks_(ranks), coarse_(grid) {
  for (int axis = 0; axis < grid.dimensions && grid.dimensions > 1 && ranks.size() > 1; ++axis) {
    const GridAxis& fine = grid.axes[axis];
    stride_[axis] = divided_up(fine.cells(), most_cells);
    std::vector<double>& faces = coarse_.axes[axis].faces;
    faces.clear();
    for (int n = 0; n < fine.cells(); n += stride_[axis]) faces.push_back(fine.faces[n]);
    faces.push_back(fine.faces.back());
  }
}

std::vector<double> ShownCells::gather(int normal, const Box& own,
                                       const std::vector<double>& numbers) const {
  if (ranks_.size() == 1) return numbers;
  Box shown;
  for (int axis = 0; axis < 3 && !own.empty(); ++axis)
    shown = axis == normal ? shown.layer(axis, 0)
                           : shown.with(axis, divided_up(own.begin[axis], stride_[axis]),
                                        divided_up(own.end[axis], stride_[axis]));
  std::vector<std::vector<double>> parts(ranks_.size());
  for_each_position(shown, [&](Int3 cell) {
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = axis == normal ? own.begin[axis] : cell[axis] * stride_[axis];
    parts[0].push_back(numbers[own.packed_index(cell)]);
  });

  const std::vector<Box> boxes = ranks_.gather(std::vector{shown});
  std::vector<Message> sends;
  std::vector<Message> receives;
  if (ranks_.rank() != 0 && !shown.empty()) sends.push_back(message_of(0, parts[0]));
  for (int rank = 1; rank < ranks_.size() && ranks_.rank() == 0; ++rank) {
    parts[rank].resize(boxes[rank].size());
    if (!parts[rank].empty()) receives.push_back(message_of(rank, parts[rank]));
  }
  ranks_.post(sends, receives);
  ranks_.wait();
  if (ranks_.rank() != 0) return {};

  const Box layer = coarse_.box().layer(normal, 0);
  std::vector<double> all(layer.size());
  for (int rank = 0; rank < ranks_.size(); ++rank)
    for_each_position(boxes[rank], [&](Int3 cell) {
      all[layer.packed_index(cell)] = parts[rank][boxes[rank].packed_index(cell)];
    });
  return all;
}

}  // namespace septa::report
