#pragma once

#include <string>
#include <vector>

namespace septa::report {

/// The HTML of a drawing with its title.
struct Figure {
  std::string html;
};

/// `drawing` is markup; the title and the remark are plain text.
Figure make_figure(const std::string& title, const std::string& drawing, const std::string& remark);

struct Row {
  std::vector<std::string> cells;
  bool is_alarming = false;
};

struct Bar {
  std::string label;
  std::string amount;
  double share = 0;
  bool is_part = false;  ///< of the last bar that is not
};

/// An HTML page that needs no other file and runs no script. All strings are plain text.
class Page {
 public:
  explicit Page(std::string title);

  /// A heading appears only if something follows it, and so does a table without rows.
  void section(const std::string& heading) { heading_ = heading; }
  void paragraph(const std::string& text);
  /// A line that stands out, as good news or bad.
  void verdict(const std::string& text, bool is_good);
  void list(const std::vector<std::string>& items);
  /// The first `text_columns` are set on the left, and the others, for numbers, on the right.
  void table(const std::vector<std::string>& header, const std::vector<Row>& rows,
             int text_columns = 1);
  void bars(const std::vector<Bar>& bars);
  /// Side by side, as far as they fit.
  void figures(const std::vector<Figure>& figures);

  std::string html() const;

 private:
  void add(const std::string& markup);

  std::string title_;
  std::string heading_;  ///< not yet written
  int sections_ = 0;
  std::string links_;
  std::string body_;
};

}  // namespace septa::report
