#pragma once

#include <string_view>

namespace fieldloom::clients::room {

constexpr std::string_view report_style = R"css(
:root { color-scheme: light dark; --page: #f6f6f3; --card: #fff; --ink: #1c2026; --soft: #5d6672; --line: #dfe1e2;
        --well: #f0f1f1; --bad: #c2331f; --good: #1b7a4a }
@media (prefers-color-scheme: dark) {
  :root { --page: #121418; --card: #1b1e24; --ink: #e6e8eb; --soft: #9aa3af; --line: #30353e; --well: #23272f;
          --bad: #ff7a66; --good: #5fd39a }
}
.camera0 { --tint: #2f6fc4 } .camera1 { --tint: #b45f12 } .camera2 { --tint: #16806f } .camera3 { --tint: #8450b8 }
.camera4 { --tint: #6f7a16 } .camera5 { --tint: #b03f7c } .sound { --tint: #647080 }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 28px 20px 60px; max-width: 1120px; background: var(--page); color: var(--ink);
       font: 14px/1.5 system-ui, sans-serif }
h1 { margin: 0; font-size: 26px; letter-spacing: -.01em }
h2 { margin: 0 0 4px; font-size: 17px }
h3 { margin: 12px 0 2px; font-size: 14px }
p { margin: 0 0 12px; color: var(--soft) }
section { margin-top: 16px; padding: 18px 20px; background: var(--card); border: 1px solid var(--line);
          border-radius: 8px; overflow-x: auto }
section.trouble { border-left: 4px solid var(--bad) }
ul { margin: 6px 0 0; padding-left: 20px } li { margin: 4px 0; overflow-wrap: anywhere }
code { font: inherit; white-space: nowrap }
summary { margin-top: 10px; cursor: pointer; color: var(--soft) }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 5px 16px 5px 0; text-align: left; border-top: 1px solid var(--line) }
th { border: 0; font-size: 12px; font-weight: 500; color: var(--soft) }
.number { text-align: right; white-space: nowrap }
.unmatched { color: var(--bad); font-weight: 600 } .locked { color: var(--good) }
.row { display: grid; grid-template-columns: 160px minmax(300px, 1fr); gap: 8px; margin-top: 4px }
.label { display: flex; align-items: center; justify-content: space-between; overflow: hidden; white-space: nowrap }
.scale { display: flex; flex-direction: column; justify-content: space-between; align-self: stretch; text-align: right }
small { font-size: 11px; line-height: 1.1; color: var(--soft) }
.lane, .plot, .axis { position: relative; height: 26px }
.lane, .plot { background: var(--well); border-radius: 3px }
.program { margin-bottom: 8px }
.bar, .dropout { position: absolute; top: 0; bottom: 0; min-width: 2px }
.bar { background: var(--tint); color: #fff; font-size: 12px; line-height: 26px; text-indent: 7px; overflow: hidden;
       white-space: nowrap; text-overflow: ellipsis; border-radius: 3px }
.program .bar { border-radius: 0; min-width: 0 }
.dropout { top: -2px; bottom: -2px; background: var(--bad); outline: 1px solid var(--card) }
.axis span { position: absolute; padding-left: 4px; border-left: 1px solid var(--soft); font-size: 11px; color: var(--soft) }
.plot { height: 56px } .plot.low { height: 28px }
svg { display: block; width: 100%; height: 100% }
polyline { fill: none; stroke: var(--tint); stroke-width: 2; vector-effect: non-scaling-stroke }
polygon { fill: var(--tint); opacity: .45 }
)css";

}  // namespace fieldloom::clients::room
