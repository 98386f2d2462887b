#pragma once

#include "solver/simulation/statistics/field_source.hpp"
#include "solver/simulation/statistics/fourier_series.hpp"
#include "solver/simulation/statistics/time_average.hpp"

namespace septa {

/// The mean square of some fields by wavenumber, averaged over the other axes and over time. Lines
/// or planes that meet a masked cell are left out.
template <class B>
class PowerSpectrum final : public SummedAverage {
 public:
  PowerSpectrum(FieldSource<B>& source, FourierSeries<B>& series, Spectrum spectrum);

  const std::string& name() const { return spectrum_.name; }
  /// The wavenumber, the kinetic energy, and each field. Before the start, of the present state.
  Table table();
  void archive(const ArchiveGroup& state) override;

  /// This rank's coefficients by shell, in pieces. It fixes the order of the sums.
  struct Shells {
    int count = 0;
    Buffer<B, std::uint32_t> members;  ///< their places in the packed interior
    Buffer<B, Index> first_member;     ///< of each piece, and the end
    Buffer<B, int> first_piece;        ///< of each shell, and the end
    Buffer<B> piece_sums;
    Buffer<B> sums;  ///< of each shell: its weighted squares, and their weight
  };

 private:
  /// By field: the sum of each shell, then the weight of all.
  std::vector<double> measure() override;

  FieldSource<B>& source_;
  FourierSeries<B>& series_;
  Spectrum spectrum_;
  double spacing_ = HUGE_VAL;  ///< of the shells
  Shells shells_;
};

}  // namespace septa
