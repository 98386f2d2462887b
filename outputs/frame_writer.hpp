#pragma once

#include <deque>
#include <string>
#include <vector>

#include "outputs/background_queue.hpp"
#include "outputs/collection.hpp"
#include "outputs/result_folder.hpp"
#include "outputs/vtk_frame.hpp"
#include "solver/physics/simulation.hpp"

namespace septa {

/// One animation for ParaView: <name>.pvd, with its frames in the folder <name>.
struct FrameSeries {
  std::string name;  ///< "fields" or "slices/mid"
  FrameRegion region;
  std::vector<std::string> fields;

  std::string collection_file() const { return name + ".pvd"; }
  std::string frame_file(Index frame) const;
};

/// The solution with the velocity as one vector, the materials and the mask.
std::vector<std::string> default_frame_fields(const std::vector<FieldInfo>& fields);

/// Writes frames while the next steps run. A failed write surfaces in a later call.
class FrameWriter {
 public:
  FrameWriter(ResultFolder& folder, Grid grid, std::vector<FrameSeries> series);

  /// Copies the present state and returns; waits only if the disk has fallen behind.
  void add(Simulation& simulation);
  void check() { queue_.check(); }
  void wait() { queue_.wait_until_empty(); }
  void close();

 private:
  void write(std::size_t series, Index frame, double time, const std::vector<HostField>& fields);

  ResultFolder& folder_;
  Grid grid_;
  std::vector<FrameSeries> series_;
  std::deque<Collection> collections_;  ///< one for each series
  Index frames_ = 0;
  BackgroundQueue queue_{{}};  ///< last, so that its jobs end while the rest is alive
};

}  // namespace septa
