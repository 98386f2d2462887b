#pragma once

#include <cstdint>
#include <optional>

#include "outputs/report/page.hpp"
#include "outputs/report/shown_cells.hpp"
#include "outputs/shared_folder.hpp"
#include "solver/problem/archive.hpp"

namespace septa::report {

/// One cut of a run's frames, for the report to play, in bounded memory: it keeps every n-th frame,
/// in 16 bits. It shows the first scalar, and the vorticity of a viscous flow or else Darcy's p.
/// Its methods are collective.
class Film {
 public:
  /// Keeps references to both.
  Film(Simulation& simulation, SharedFolder& folder);

  /// Call with each frame.
  void add();
  /// Adds the present state first. None for fewer than three shots, or for a field that stood
  /// still.
  std::vector<Figure> draw();
  void archive(const ArchiveGroup& state);

 private:
  struct Shot {
    double low = 0;
    double high = 0;
    std::vector<std::uint16_t> levels;

    explicit Shot(const std::vector<double>& values);
    std::vector<double> values() const;
  };
  struct Reel {
    FieldInfo field;
    std::vector<Shot> shots{};  ///< on the first rank
  };

  void aim(const Box& window, Cut cut);
  void shoot();
  void keep_shots(const ArchiveGroup& state, Reel& reel);
  std::optional<Figure> draw_reel(const Reel& reel, const std::vector<double>& mask) const;

  Simulation& simulation_;
  SharedFolder& folder_;
  std::vector<Reel> reels_;
  Box window_;
  std::optional<ShownCells> cells_;
  std::vector<double> times_;
  Index frames_ = 0;  ///< seen so far
  Index stride_ = 1;
};

}  // namespace septa::report
