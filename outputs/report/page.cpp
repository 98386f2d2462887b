#include "outputs/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "outputs/markup.hpp"

namespace septa::report {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d232a; background: #fff;
       max-width: 1280px; margin: 0 auto; padding: 16px 24px 48px; overflow-wrap: break-word }
h1 { margin: 8px 0 }
h2 { font-size: 20px; margin: 32px 0 12px; border-bottom: 1px solid #d5dae0 }
nav a { display: inline-block; margin-right: 16px; color: #0b62a4; text-decoration: none }
.good, .bad { padding: 8px 12px; border-left: 4px solid; white-space: pre-wrap }
.good { background: #e9f6ee; border-color: #1a7f45 }
.bad { background: #fdecea; border-color: #b3261e }
.table { display: inline-block; vertical-align: top; max-width: 100%; overflow-x: auto;
         margin: 0 32px 16px 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 3px 10px; text-align: right; border-bottom: 1px solid #e6e9ed }
th { background: #f3f5f7 }
.text { text-align: left }
.part { padding-left: 28px; color: #56606b }
.bar { height: 12px; background: #0072b2 }
.part ~ td .bar { background: #8dc3e3 }
.figures { display: flex; flex-wrap: wrap; align-items: start; gap: 16px 12px; margin: 0 0 16px }
figure { display: table; margin: 0; max-width: 100% }
figcaption { display: table-caption; font-weight: 600; padding-left: 52px }
.remark { display: table-caption; caption-side: bottom; padding-left: 52px; font-size: 12px;
          color: #56606b }
.key { display: inline-block; margin-right: 12px; font-size: 12px; font-weight: 400 }
.key i { display: inline-block; width: 14px; height: 3px; margin-right: 4px; vertical-align: middle }
.key i.dot { width: 8px; height: 8px; border-radius: 4px }
figure > svg { display: block; max-width: calc(100vw - 48px); height: auto }
text { font-size: 11px; fill: #39424c; dominant-baseline: central }
text.x, text.name { text-anchor: middle }
text.y { text-anchor: end }
text.name { font-size: 12px }
path { fill: none }
.axes { stroke: #56606b }
.grid { stroke: #e6e9ed }
.paths { stroke: #e8262d; stroke-width: 0.7; stroke-linejoin: round }
.starts { stroke: #000; stroke-width: 3; stroke-linecap: round }
.streamlines, .heads { stroke: #fff; stroke-opacity: 0.75; stroke-width: 0.7 }
.halo, .marks { stroke-linecap: round; stroke-linejoin: round }
.halo { stroke: #fff; stroke-width: 6 }
.marks { stroke: #000; stroke-width: 3.5 }
text.well { fill: #000; stroke: #fff; stroke-width: 2.5; stroke-linejoin: round; paint-order: stroke }
.film { animation-name: play; animation-iteration-count: infinite }
@keyframes play { to { transform: translateY(var(--end)) } }
figure:has(:checked) .film { animation-play-state: paused }
label { cursor: pointer }
input { margin: 0; vertical-align: middle }
.curve { stroke-width: 1.6; stroke-linejoin: round; stroke-linecap: round }
@media (max-width: 600px) {
  body { padding: 8px 10px 32px }
  figure > svg { max-width: calc(100vw - 20px) }
  figcaption, .remark { padding-left: 8px }
  table { font-size: 12px }
  th, td { padding: 3px 4px }
  svg.wide text { font-size: 14px }
  .table { margin-right: 0 }
}
)";

std::string cells_of(const std::vector<std::string>& cells, const char* tag, int text_columns) {
  std::string html;
  for (const std::string& cell : cells)
    html += fmt::format("<{0}{1}>{2}</{0}>", tag, text_columns-- > 0 ? R"( class="text")" : "",
                        xml_escaped(cell));
  return html;
}

}  // namespace

Figure make_figure(const std::string& title, const std::string& drawing,
                   const std::string& remark) {
  return {
      fmt::format("<figure><figcaption>{}</figcaption>{}<div class=\"remark\">{}</div></figure>\n",
                  xml_escaped(title), drawing, xml_escaped(remark))};
}

Page::Page(std::string title) : title_(std::move(title)) {}

void Page::add(const std::string& markup) {
  if (!heading_.empty()) {
    const std::string heading = xml_escaped(std::exchange(heading_, {}));
    ++sections_;
    links_ += fmt::format(R"(<a href="#section-{}">{}</a>)", sections_, heading);
    body_ += fmt::format("<h2 id=\"section-{}\">{}</h2>\n", sections_, heading);
  }
  body_ += markup;
  body_ += '\n';
}

void Page::paragraph(const std::string& text) { add("<p>" + xml_escaped(text) + "</p>"); }

void Page::verdict(const std::string& text, bool is_good) {
  add(fmt::format(R"(<p class="{}">{}</p>)", is_good ? "good" : "bad", xml_escaped(text)));
}

void Page::list(const std::vector<std::string>& items) {
  if (!items.empty()) add("<ul>" + cells_of(items, "li", 0) + "</ul>");
}

void Page::table(const std::vector<std::string>& header, const std::vector<Row>& rows,
                 int text_columns) {
  if (rows.empty()) return;
  std::string html = "<tr>" + cells_of(header, "th", text_columns) + "</tr>\n";
  for (const Row& row : rows)
    html += fmt::format("<tr{}>{}</tr>\n", row.is_alarming ? R"( class="bad")" : "",
                        cells_of(row.cells, "td", text_columns));
  add(R"(<div class="table"><table>)" + html + "</table></div>");
}

void Page::bars(const std::vector<Bar>& bars) {
  constexpr double whole_width = 360;
  std::string html;
  for (const Bar& bar : bars)
    html += fmt::format(
        R"(<tr><td class="text{}">{}</td><td>{}</td><td><div class="bar" style="width:{:.0f}px">)"
        "</div></td></tr>\n",
        bar.is_part ? " part" : "", xml_escaped(bar.label), xml_escaped(bar.amount),
        whole_width * std::clamp(bar.share, 0.0, 1.0));
  add(R"(<div class="table"><table>)" + html + "</table></div>");
}

void Page::figures(const std::vector<Figure>& figures) {
  if (figures.empty()) return;
  std::string html = "<div class=\"figures\">\n";
  for (const Figure& figure : figures) html += figure.html;
  add(html + "</div>");
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"/>
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<nav>{2}</nav>
{3}</body>
</html>
)",
                     xml_escaped(title_), style, links_, body_);
}

}  // namespace septa::report
