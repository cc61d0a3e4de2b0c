#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fieldloom::core {

struct Table {
    using Row = std::vector<std::string>;

    std::vector<Row> rows;       ///< The headings first. A row may stop short.
    std::string_view alignment;  ///< '<' or '>' for each column.

    /// In columns, for a terminal.
    std::string text() const;
};

}  // namespace fieldloom::core
