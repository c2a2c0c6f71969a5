#pragma once

#include <string_view>

namespace kinfill::report {

/// The colours differ in lightness too, for print and for colour-blind readers.
inline constexpr std::string_view kStyle = R"(
body { max-width: 900px; margin: 2em auto; padding: 0 1em; background: #fff; color: #1c2430;
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 1.6em; margin-bottom: .2em }
h2 { font-size: 1.15em; margin: 2em 0 .4em; border-bottom: 1px solid #d5dae1; break-after: avoid }
p { margin: .4em 0 .8em }
code, pre { font: 13px ui-monospace, monospace }
pre { background: #f3f5f8; padding: .8em; white-space: pre-wrap }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .2em .6em; text-align: right; border-bottom: 1px solid #e6e9ee }
th:first-child, td:first-child { text-align: left }
td + td, th + th { white-space: nowrap }
.findings td:last-child, .findings th:last-child { text-align: left; white-space: normal }
td code { font-size: 12px }
.chosen { font-weight: 600 }
.note, figcaption small { color: #5a6575 }
.panels { display: grid; gap: 1em 1.4em; grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)) }
.panels.three { grid-template-columns: repeat(auto-fit, minmax(260px, 1fr)) }
figure { margin: 0; break-inside: avoid }
figcaption { font-size: 13px; line-height: 1.3; margin-bottom: .3em }
figcaption small { display: block; font-size: 12px }
svg { display: block; width: 100%; font-size: 11px; fill: #3d4756; overflow: visible }
.first { fill: #1f63a8 }
.second { fill: #d9731f }
.third { fill: #14452f }
.quiet { fill: #5a6575 }
.figure { fill: #000; font-size: 10px }
.observed { fill: #b9cfe6 }
.line, .grid, .baseline, .frame, .ring { fill: none }
.line.first { stroke: #1f63a8; stroke-width: 1.8 }
.line.second { stroke: #d9731f; stroke-width: 1.8 }
.line.third { stroke: #14452f; stroke-width: 1.8 }
.grid, .frame { stroke: #dde1e7 }
.baseline { stroke: #5a6575; stroke-dasharray: 5 4 }
.ring { stroke: #1c2430; stroke-width: 1.5 }
)";

}  // namespace kinfill::report
