#include "fieldloom/assets/data/csv.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "fieldloom/assets/data/refusal.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::assets {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string_view>;

constexpr std::size_t most_columns = 65536;
constexpr std::size_t rows_to_survey = 100;
constexpr auto nowhere = std::string_view::npos;

void replace_all(std::string& text, std::string_view from, char to) {
    std::size_t read = text.find(from);
    if (read == nowhere) return;
    std::size_t written = read;
    while (read < text.size()) {
        text[written++] = to;
        read += from.size();
        const std::size_t kept = std::min(text.find(from, read), text.size()) - read;
        std::char_traits<char>::move(&text[written], &text[read], kept);
        written += kept;
        read += kept;
    }
    text.resize(written);
}

/// A spreadsheet's "Unicode text".
std::string from_utf16(const fs::path& path, std::string wide) {
    std::string text(2 * wide.size(), '\0');
    char* in = wide.data();
    char* out = text.data();
    std::size_t unread = wide.size();
    std::size_t room = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &in, &unread, &out, &room);
    iconv_close(converter);
    if (unread > 0) refuse(path, "it is not whole UTF-16 text");
    text.resize(text.size() - room);
    return text;
}

std::string plain_text(std::string text, const fs::path& path) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(path, std::move(text));
    if (text.find('\0') != nowhere) refuse(path, "it cannot be read as text");
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    replace_all(text, "\r\n", '\n');
    replace_all(text, "\r", '\n');
    replace_all(text, "\u00A0", ' ');
    replace_all(text, "\u2212", '-');
    return text;
}

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t") {
    const std::size_t first = text.find_first_not_of(blanks);
    return first == nowhere ? std::string_view() : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

/// Walks the rows that hold anything. A space as the delimiter stands for any run of blanks.
class Rows {
public:
    Rows(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

    bool next() {
        while (!rest_.empty()) {
            split();
            if (!std::ranges::all_of(cells, &std::string_view::empty)) return true;
        }
        return false;
    }

    /// The quick way through a large file: takes the next row only if it is just so many numbers with decimal points.
    bool next_plain(std::span<double> numbers) {
        const char* place = rest_.begin();
        for (double& number : numbers) {
            while (place != rest_.end() && *place == ' ') ++place;
            const auto [end, error] = std::from_chars(place, rest_.end(), number);
            const char follower = &number == &numbers.back() ? '\n' : delimiter_;
            if (error != std::errc{} || end == rest_.end() || *end != follower) return false;
            place = end + 1;
        }
        rest_ = {place, rest_.end()};
        line = next_line_++;
        return true;
    }

    /// Unlike a spreadsheet's error, such as #N/A.
    bool is_comment() const { return cells[0].starts_with('#') && cells[0] != "#N/A" && !cells[0].ends_with('!'); }

    Cells cells;
    std::uint32_t line = 0;

private:
    void split() {
        cells.clear();
        line = next_line_;
        for (bool is_last = false; !is_last;) {
            if (delimiter_ != '\t') rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
            const bool may_quote = rest_.starts_with('"');
            bool is_quoted = false;
            std::size_t end = 0;
            for (; end < rest_.size(); ++end) {
                const char letter = rest_[end];
                if (letter == '\n') ++next_line_;
                if (letter == '"' && may_quote) is_quoted = !is_quoted;
                if (!is_quoted && (letter == '\n' || letter == delimiter_)) break;
            }
            const bool is_cell = end > 0 || delimiter_ != ' ';
            if (is_cell && cells.size() <= most_columns) cells.push_back(trimmed(rest_.substr(0, end), " \t\""));
            is_last = end == rest_.size() || rest_[end] == '\n';
            rest_.remove_prefix(std::min(end + 1, rest_.size()));
        }
    }

    std::string_view rest_;
    char delimiter_;
    std::uint32_t next_line_ = 1;
};

std::optional<double> number_in(std::string_view cell, char decimal_mark) {
    std::string with_point;
    if (decimal_mark == ',') {
        if (cell.find('.') != nowhere) return std::nullopt;
        with_point = cell;
        std::ranges::replace(with_point, ',', '.');
        cell = with_point;
    }
    if (cell.starts_with('+')) cell.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
    return error == std::errc{} && end == cell.end() ? std::optional(value) : std::nullopt;
}

bool is_number(std::string_view cell) {
    return number_in(cell, '.') || number_in(cell, ',');
}

bool is_missing(std::string_view cell) {
    constexpr std::array words{"", "-", "na", "n/a", "#n/a", "null", "none"};
    return std::ranges::count(words, core::lower_case(cell)) > 0;
}

/// Of the delimiters that make numbers of the most text, the first: "1,5;2,5" is two numbers and not three cells.
char choose_delimiter(std::string_view text) {
    constexpr std::array delimiters{',', ';', '\t', '|', ' '};
    return *std::ranges::max_element(delimiters, {}, [&](char delimiter) {
        std::size_t letters = 0;
        Rows rows(text, delimiter);
        for (std::size_t row = 0; row < rows_to_survey && rows.next(); ++row) {
            if (rows.cells.size() == 1 && rows.cells[0].find(',') != nowhere) continue;
            for (const std::string_view cell : rows.cells) letters += is_number(cell) ? cell.size() + 1 : 0;
        }
        return letters;
    });
}

/// pandas names a plain array's columns 0, 1, 2 and so on, and its index not at all.
bool is_numbered_header(const Cells& cells) {
    for (std::size_t column = 1; column < cells.size(); ++column) {
        if (cells[column] != std::to_string(column - 1)) return false;
    }
    return cells.size() > 2 && cells[0].empty();
}

std::size_t numbers_among(const Cells& cells) {
    return static_cast<std::size_t>(std::ranges::count_if(cells, is_number));
}

struct Layout {
    Cells header;
    std::uint32_t first_line = UINT32_MAX;
    std::size_t width = 0;
    char decimal_mark = '.';
};

/// The data begins at the first row that is mostly numbers. Its header is the row before it with the most names.
Layout survey(Rows rows) {
    std::vector<Rows> first_rows;
    std::size_t most_numbers = 1;
    while (first_rows.size() < rows_to_survey && rows.next()) {
        first_rows.push_back(rows);
        if (!rows.is_comment()) most_numbers = std::max(most_numbers, numbers_among(rows.cells));
    }
    Layout layout;
    std::size_t most_names = 0;
    for (const Rows& row : first_rows) {
        const auto gaps = static_cast<std::size_t>(std::ranges::count_if(row.cells, is_missing));
        const std::size_t numbers = numbers_among(row.cells);
        const bool has_words = numbers + gaps < row.cells.size();
        const bool is_data = !row.is_comment() && !is_numbered_header(row.cells) &&
                             (has_words ? 2 * numbers > most_numbers
                                        : numbers > 1 || (numbers == 1 && row.cells.size() >= most_numbers));
        if (is_data) {
            layout.first_line = row.line;
            layout.width = row.cells.size();
            break;
        }
        const std::size_t names = row.cells.size() - gaps + (row.cells[0].empty() ? 1 : 0);
        if (names < most_numbers || (!row.is_comment() && names <= most_names)) continue;
        layout.header = row.cells;
        most_names = row.is_comment() ? 0 : names;
    }
    if (!layout.header.empty() && layout.header[0] == "#" && layout.header.size() > layout.width) {
        layout.header.erase(layout.header.begin());
    }
    if (layout.header.size() != layout.width && most_names == 0) layout.header.clear();
    layout.width = std::max(layout.width, layout.header.size());
    return layout;
}

/// "1,234" could be a thousand and more, so only a comma before some other number of digits settles the mark.
char choose_decimal_mark(Rows rows, const Layout& layout) {
    while (rows.next()) {
        if (rows.line < layout.first_line) continue;
        for (const std::string_view cell : rows.cells) {
            const std::size_t mark = cell.find_first_of(".,");
            if (mark == nowhere || !is_number(cell)) continue;
            const std::string_view whole = trimmed(cell.substr(0, mark), "+-");
            if (cell.size() - mark != 4 || whole == "0" || whole.size() > 3) return cell[mark];
        }
    }
    return '.';
}

std::string name_in(std::string_view cell) {
    return core::lower_case(trimmed(cell.substr(0, cell.find_first_of("([", 1)), " \t#/"));
}

void add_cell(CsvColumn& column, std::string_view cell, char decimal_mark, const fs::path& path, std::uint32_t line) {
    const std::optional<double> number = number_in(cell, decimal_mark);
    column.values.push_back(number.value_or(NAN));
    if (number || !column.fault.empty() || is_missing(cell)) return;
    column.fault = fmt::format("{}:{}: '{}' is not a plain number; write it like 1234{}5, with no unit or grouping",
                               path.string(), line, cell.substr(0, 40), decimal_mark);
}

/// Leaves out an index, and what a delimiter at the end of each row seems to add.
void drop_nameless(std::vector<CsvColumn>& columns, std::size_t filled_width) {
    if (std::ranges::any_of(columns, [](const CsvColumn& column) { return !column.name.empty(); })) {
        std::erase_if(columns, [](const CsvColumn& column) { return column.name.empty(); });
    } else {
        columns.resize(filled_width);
    }
}

}  // namespace

CsvTable read_csv(const fs::path& path) {
    return parse_csv(core::read_input(path, most_csv_mebibytes), path);
}

CsvTable parse_csv(std::string bytes, const fs::path& path) {
    const std::string text = plain_text(std::move(bytes), path);
    Rows rows(text, choose_delimiter(text));
    Layout layout = survey(rows);
    layout.decimal_mark = choose_decimal_mark(rows, layout);

    CsvTable table{.columns = std::vector<CsvColumn>(layout.width)};
    for (std::size_t column = 0; column < layout.header.size(); ++column) {
        table.columns[column].name = name_in(layout.header[column]);
    }
    std::size_t filled_width = 0;
    std::vector<double> numbers(layout.width);
    const std::size_t likely_rows =
        std::min<std::size_t>(std::ranges::count(text, '\n') + 1, text.size() / (layout.width + 1));
    for (CsvColumn& column : table.columns) column.values.reserve(likely_rows);
    for (;;) {
        if (layout.decimal_mark == '.' && !table.lines.empty() && rows.next_plain(numbers)) {
            for (std::size_t column = 0; column < layout.width; ++column)
                table.columns[column].values.push_back(numbers[column]);
            table.lines.push_back(rows.line);
            filled_width = layout.width;
            continue;
        }
        if (!rows.next()) break;
        Cells& cells = rows.cells;
        if (cells.size() > most_columns) refuse(path, fmt::format("it has over {} columns", most_columns));
        if (rows.line < layout.first_line || rows.is_comment() || cells == layout.header) continue;
        const bool lacks_last =
            cells.size() + 1 == layout.width && !layout.header.empty() && layout.header.back().empty();
        if (lacks_last) cells.emplace_back();
        const auto filled =
            cells.rend() - std::ranges::find_if_not(cells.rbegin(), cells.rend(), &std::string_view::empty);
        filled_width = std::max(filled_width, static_cast<std::size_t>(filled));
        if (cells.size() < layout.width || filled_width > layout.width) {
            throw core::BadInput(fmt::format("{}:{}: this row has {} cells, but the table has {} columns",
                                             path.string(), rows.line, cells.size(), layout.width));
        }
        for (std::size_t column = 0; column < layout.width; ++column) {
            add_cell(table.columns[column], cells[column], layout.decimal_mark, path, rows.line);
        }
        table.lines.push_back(rows.line);
    }
    if (Rows any(text, '\n'); table.lines.empty() && any.next() && any.next()) refuse(path, "it has no row of numbers");
    drop_nameless(table.columns, filled_width);
    return table;
}

}  // namespace fieldloom::assets
