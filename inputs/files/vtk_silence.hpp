#pragma once

#include <vtkLogger.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>
#include <vtkSmartPointer.h>

#include "inputs/words.hpp"

namespace septa::inputs {

/// Keeps the first thing that VTK would print. Its readers report most faults in no other way.
class FirstComplaint final : public vtkOutputWindow {
 public:
  static FirstComplaint* New() { VTK_STANDARD_NEW_BODY(FirstComplaint); }

  void DisplayText(const char* message) override {
    // VTK 9.1 crashes while wording its second complaint about a short cell array.
    vtkObject::GlobalWarningDisplayOff();
    std::string_view words = message;
    const std::size_t object_end = words.find("): ");
    if (object_end != std::string_view::npos) words.remove_prefix(object_end + 2);
    // The STL reader repeats the path first, which would crowd out the reason.
    if (words.find("STLReader: error") != std::string_view::npos &&
        words.find(" at line ") != std::string_view::npos)
      words.remove_prefix(words.rfind(" at line "));
    if (!text) text = abridge(trim(words));
  }

  std::optional<std::string> text;
};

/// While it lasts, VTK prints nothing.
class VtkSilence {
 public:
  VtkSilence() {
    vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
    vtkOutputWindow::SetInstance(window_);
    vtkObject::GlobalWarningDisplayOn();
  }
  VtkSilence(const VtkSilence&) = delete;
  VtkSilence& operator=(const VtkSilence&) = delete;
  ~VtkSilence() {
    vtkObject::SetGlobalWarningDisplay(warnings_were_on_);
    vtkOutputWindow::SetInstance(usual_window_);
  }

  const std::optional<std::string>& complaint() const { return window_->text; }

 private:
  vtkNew<FirstComplaint> window_;
  vtkSmartPointer<vtkOutputWindow> usual_window_ = vtkOutputWindow::GetInstance();
  int warnings_were_on_ = vtkObject::GetGlobalWarningDisplay();
};

}  // namespace septa::inputs
