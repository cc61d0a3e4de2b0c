#pragma once

#include <string_view>

namespace fieldloom::clients::room {

constexpr std::string_view report_style = R"css(
.camera0 { --tint: #2f6fc4 } .camera1 { --tint: #b45f12 } .camera2 { --tint: #16806f } .camera3 { --tint: #8450b8 }
.camera4 { --tint: #6f7a16 } .camera5 { --tint: #b03f7c } .sound { --tint: #647080 }
.unmatched { color: var(--bad); font-weight: 600 } .locked { color: var(--good) }
.row { display: grid; grid-template-columns: 160px minmax(300px, 1fr); gap: 8px; margin-top: 4px }
.label { display: flex; align-items: center; justify-content: space-between; overflow: hidden; white-space: nowrap }
.scale { display: flex; flex-direction: column; justify-content: space-between; align-self: stretch; text-align: right }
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
