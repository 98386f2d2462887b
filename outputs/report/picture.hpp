#pragma once

#include <functional>

#include "outputs/report/overlays.hpp"
#include "outputs/report/page.hpp"

namespace septa::report {

/// One image, in two forms.
struct Picture {
  std::string png;  ///< the plane at the top left, and a colour bar on its right
  Figure figure;    ///< with axes and the overlay, for a page
};

/// `values` are as from ShownCells::lay_out().
Picture draw(const Canvas& canvas, const std::vector<double>& values, const Colouring& colouring,
             const std::string& title, const Overlay& overlay);

/// An animation, with a switch to pause it. `prepare` gives the values at each of the times, and
/// may move the canvas's solids.
Figure draw_film(const Canvas& canvas, const std::vector<double>& times,
                 const std::function<std::vector<double>(std::size_t)>& prepare,
                 const Colouring& colouring, const std::string& title, const Overlay& overlay);

}  // namespace septa::report
