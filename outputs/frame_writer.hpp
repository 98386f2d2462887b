#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "outputs/background_queue.hpp"
#include "outputs/collection.hpp"
#include "outputs/shared_folder.hpp"
#include "outputs/vtk_frame.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa {

/// One animation for ParaView: <name>.pvd, with its frames in the folder <name>. On several ranks,
/// a frame is a .pvtr file and a folder with a piece from each rank.
struct FrameSeries {
  std::string name;  ///< "fields" or "slices/mid"
  FrameRegion region;
  std::vector<std::string> fields;
  bool is_layered = false;  ///< its files are then .vts, and not .vtr

  std::string collection_file() const { return name + ".pvd"; }
  std::string frame_file(Index frame, bool in_pieces = false) const;
  std::string piece_file(Index frame, int rank) const;
  /// The frame to which a file belongs, or -1.
  Index frame_of(const std::string& file) const;
};

/// The solution with the velocity as one vector, the materials and the mask.
std::vector<std::string> default_frame_fields(const std::vector<FieldInfo>& fields);

/// Writes frames while the next steps run. A failed write surfaces in a later call. All methods but
/// salvage() are collective.
class FrameWriter {
 public:
  /// Goes on after the frames of the times `earlier`, and removes any later ones.
  FrameWriter(SharedFolder& folder, Grid grid, std::vector<FrameSeries> series,
              std::vector<double> earlier);

  const std::vector<double>& times() const { return times_; }

  /// Copies the present state and returns; waits only if the disk has fallen behind.
  void add(Simulation& simulation);
  /// Lists the frames that all ranks have written.
  void check();
  void wait();
  void close();
  /// After a failure: finishes this rank's files and, on the first, lists the complete frames.
  void salvage();

 private:
  struct Layout {
    std::vector<FramePiece> pieces;  ///< those that are not empty; on several ranks only
    std::vector<FieldInfo> fields;
  };

  bool in_pieces() const { return folder_.ranks().size() > 1; }
  void open_collection(ResultFolder& folder, const FrameSeries& series);
  void learn_layout(const std::vector<HostField>& fields);
  void write(std::size_t series, Index frame, double time, const std::vector<HostField>& fields);
  void list(std::size_t series, Index frame, double time);
  void list_pieces_before(Index end);

  SharedFolder& folder_;
  Grid grid_;
  std::vector<FrameSeries> series_;
  std::vector<Layout> layouts_;         ///< one for each series, after the first frame
  std::deque<Collection> collections_;  ///< one for each series, on the first rank
  std::vector<double> times_;
  std::atomic<Index> written_;  ///< frames of which this rank has done its part
  Index listed_;
  BackgroundQueue queue_{{}};  ///< last, so that its jobs end while the rest is alive
};

}  // namespace septa
