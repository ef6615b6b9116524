#include "command/page/html.hpp"

#include <fmt/format.h>

#include <array>

namespace boltccl::command::page {
namespace {

constexpr std::string_view style_sheet = R"css(
:root { color-scheme: light dark; --ink: #1c2330; --faint: #5d6778; --rule: #dfe3ea; --paper: #fff;
  --ground: #f5f6f9; --good: #16855b; --warning: #b96e00; --bad: #d02c3c; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6e9ef; --faint: #9aa4b5; --rule: #333b49;
  --paper: #1b212c; --ground: #12161e; --good: #3ec48f; --warning: #f0a93a; --bad: #ff6b78; } }
body { font: 15px/1.45 -apple-system, Inter, system-ui, sans-serif; color: var(--ink);
  background: var(--ground); max-width: 1240px; margin: 0 auto; padding: 20px 24px;
  overflow-wrap: anywhere; --tone: var(--faint); }
h1 { font-size: 24px; margin: 0; } h2 { font-size: 17px; margin: 28px 0 8px; }
h3 { font-size: 15px; margin: 0; } p { margin: 4px 0 12px; color: var(--faint); }
.good { --tone: var(--good); } .warning { --tone: var(--warning); } .bad { --tone: var(--bad); }
.notice, figure, .table { background: var(--paper); border: 1px solid var(--rule); border-radius: 8px; }
.notice { border-left: 5px solid var(--tone); padding: 8px 14px; margin: 8px 0; }
.notice b { color: var(--tone); } .notice p { margin: 0; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 12px;
  margin: 12px 0; }
figure { margin: 0; padding: 12px 14px; } figcaption { color: var(--faint); font-size: 13px; }
svg { display: block; width: 100%; max-width: 480px; margin: auto; font-size: 11px; }
text { fill: var(--faint); text-anchor: middle; dominant-baseline: central; }
.grid { stroke: var(--rule); } .scale { text-anchor: end; }
.curve { fill: none; stroke: var(--tone); stroke-width: 2; stroke-linejoin: round; }
.dashed { stroke-dasharray: 6 5; } .dot { fill: var(--tone); }
.edge { stroke-width: 4; } .host { fill: var(--paper); stroke: var(--ink); stroke-width: 1.5; }
.name { fill: var(--ink); font-weight: 600; }
.label { fill: var(--tone); font-weight: 600; stroke: var(--paper); stroke-width: 7;
  stroke-linejoin: round; paint-order: stroke; }
.key { display: inline-block; margin-right: 12px; font-size: 12px; }
.key::before { content: ""; display: inline-block; width: 16px; margin-right: 5px;
  vertical-align: middle; border-top: 3px solid var(--tone); }
.key.dashed::before { border-top-style: dotted; }
.table { overflow-x: auto; } table { border-collapse: collapse; width: 100%; font-size: 14px; }
th, td { padding: 5px 12px; text-align: left; white-space: nowrap; font-variant-numeric: tabular-nums; }
th { color: var(--faint); font-weight: 600; } td { border-top: 1px solid var(--rule); }
)css";

}  // namespace

std::string_view class_of(Tone tone) {
  constexpr std::array names = {"plain", "good", "warning", "bad"};
  return names[static_cast<std::size_t>(tone)];
}

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return html;
}

std::string heading(std::string_view text) { return fmt::format("<h2>{}</h2>\n", escaped(text)); }

std::string paragraph(std::string_view text) { return fmt::format("<p>{}</p>\n", escaped(text)); }

std::string notice(Tone tone, std::string_view title, std::string_view text) {
  return fmt::format("<div class='notice {}'><b>{}</b>{}</div>\n", class_of(tone), escaped(title),
                     paragraph(text));
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string html = "<div class='table'><table>\n";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string figure(std::string_view title, std::string_view html, std::string_view caption) {
  return fmt::format("<figure><h3>{}</h3>\n{}<figcaption>{}</figcaption></figure>\n",
                     escaped(title), html, escaped(caption));
}

std::string side_by_side(std::string_view html) {
  return fmt::format("<div class='figures'>\n{}</div>\n", html);
}

std::string document(std::string_view title, std::string_view subtitle, std::string_view html) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<title>{0}</title><style>{1}</style></head>\n<body><h1>{0}</h1>\n{2}{3}</body></html>\n",
      escaped(title), style_sheet, paragraph(subtitle), html);
}

}  // namespace boltccl::command::page
