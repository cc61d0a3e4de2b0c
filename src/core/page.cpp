#include "fieldloom/core/page.hpp"

#include <fmt/core.h>

namespace fieldloom::core {
namespace {

constexpr std::string_view shared_style = R"css(
:root { color-scheme: light dark; --page: #f6f6f3; --card: #fff; --ink: #1c2026; --soft: #5d6672; --line: #dfe1e2;
        --well: #f0f1f1; --bad: #c2331f; --good: #1b7a4a }
@media (prefers-color-scheme: dark) {
  :root { --page: #121418; --card: #1b1e24; --ink: #e6e8eb; --soft: #9aa3af; --line: #30353e; --well: #23272f;
          --bad: #ff7a66; --good: #5fd39a }
}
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
small { font-size: 11px; line-height: 1.1; color: var(--soft) }
)css";

}  // namespace

std::string report_page(std::string_view title, std::string_view own_style, std::string_view body) {
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=\"en\" data-format=\"1\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>{}</title>\n"
        "<style>{}{}</style>\n</head>\n<body>\n{}</body>\n</html>\n",
        title, shared_style, own_style, body);
}

}  // namespace fieldloom::core
