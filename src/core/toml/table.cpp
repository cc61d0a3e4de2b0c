#include "fieldloom/core/toml/table.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"

namespace fieldloom::core {
namespace {

constexpr std::uintmax_t most_file_mebibytes = 16;
constexpr std::size_t deepest_key = 256;
constexpr std::size_t longest_word = 64;

/// toml++ limits how deep lists nest, but a key such as a.b.c can nest until the stack overflows. Every dot of a line
/// counts, except one that follows a comma and then a digit: that is a decimal point.
void check_key_depth(const std::filesystem::path& path, std::string_view text) {
    std::size_t line = 1;
    std::size_t dots = 0;
    bool is_after_comma = false;
    char before = 0;
    for (const char letter : text) {
        if (letter == '.' && !(is_after_comma && before >= '0' && before <= '9') && ++dots > deepest_key) {
            throw BadInput(fmt::format("{}:{}: keys nest over {} levels deep", path.string(), line, deepest_key));
        }
        if (letter == '.' || letter == ',') is_after_comma = letter == ',';
        if (letter == '\n') {
            ++line;
            dots = 0;
        }
        before = letter;
    }
}

/// Levenshtein's.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const bool differs = std::tolower(static_cast<unsigned char>(letter)) != to[column - 1];
            const std::size_t least = std::min({row[column] + 1, row[column - 1] + 1, diagonal + (differs ? 1 : 0)});
            diagonal = std::exchange(row[column], least);
        }
    }
    return row.back();
}

/// Empty unless a known word is within a slip in every three letters, or only longer.
std::string suggestion(std::string_view word, const Words& known) {
    const std::string_view nearest = nearest_word(word, known);
    const bool is_near =
        nearest.starts_with(word) || edit_distance(word.substr(0, longest_word), nearest) <= (nearest.size() + 1) / 3;
    return is_near ? fmt::format("; did you mean '{}'?", nearest) : "";
}

/// toml++ says what it expected; this says what to type. The line is never quoted, since it may hold a passphrase.
std::string_view advice_on(const toml::parse_error& error, std::string_view text) {
    for (auto left = error.source().begin.line; left > 1; --left) text.remove_prefix(text.find('\n') + 1);
    const std::string_view line = text.substr(0, text.find_first_of("#\n"));
    const auto has_any = [](std::string_view whole, std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](auto part) { return whole.find(part) != std::string_view::npos; });
    };
    if (has_any(error.description(), {"escape sequence", "unicode scalar"})) {
        return "; put a path with backslashes in single quotes";
    }
    if (has_any(line, {"“", "”", "„", "‘", "’", "−", "–", "\u00A0"})) {
        return "; retype this line's quotes, minus signs and spaces as plain ones";
    }
    if (has_any(error.description(), {"value type", "floating-point", "boolean", "whitespace, saw ','"})) {
        return R"(; values look like 0.5, "text", true or [1, 2, 3])";
    }
    return "";
}

std::optional<double> number_in(const toml::node& node, NumberRange range) {
    const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
    return value && *value >= range.lowest && *value <= range.highest ? value : std::nullopt;
}

std::optional<std::vector<double>> numbers_in(const toml::node& node, std::size_t fewest, std::size_t most,
                                              NumberRange range) {
    const toml::array* list = node.as_array();
    if (list == nullptr || list->size() < fewest || list->size() > most) return std::nullopt;
    std::vector<double> numbers;
    for (const toml::node& item : *list) {
        const std::optional<double> number = number_in(item, range);
        if (!number) return std::nullopt;
        numbers.push_back(*number);
    }
    return numbers;
}

std::string describe(NumberRange range) {
    const NumberRange any;
    if (range.highest < any.highest) return fmt::format(" from {:.10g} to {:.10g}", range.lowest, range.highest);
    return range.lowest > any.lowest ? fmt::format(" of {} or more", range.lowest) : "";
}

std::string describe_list(std::size_t fewest, std::size_t most, NumberRange range) {
    const std::string count = fewest == most ? std::to_string(most) : fmt::format("{} to {}", fewest, most);
    return fmt::format("{} numbers{}", count, describe(range));
}

}  // namespace

std::string_view nearest_word(std::string_view word, const Words& known) {
    // A word that only lacks its end, such as its unit, is nearer than any other.
    return std::ranges::min(known, {}, [&](std::string_view candidate) {
        return std::pair(!candidate.starts_with(word), edit_distance(word.substr(0, longest_word), candidate));
    });
}

struct TomlTable::File {
    std::filesystem::path path;
    toml::table top;
    toml::table empty;
};

struct TomlTable::Access {
    const TomlTable& owner;

    const toml::table& table() const { return *static_cast<const toml::table*>(owner.table_); }

    const toml::node& need(std::string_view key) const {
        const toml::node* node = table().get(key);
        if (node == nullptr) owner.refuse(key, fmt::format("'{}' is missing", key));
        return *node;
    }

    [[noreturn]] void expected(std::string_view key, std::string_view what) const {
        const bool has_quotes = need(key).is_string() && what.find("quotes") == std::string_view::npos;
        owner.refuse(key, fmt::format("'{}' must be {}{}", key, what, has_quotes ? ", with no quotes" : ""));
    }
};

TomlTable TomlTable::read(const std::filesystem::path& path, Words known) {
    const std::string text = read_input(path, most_file_mebibytes);
    if (text.find('\0') != std::string::npos) throw BadInput(fmt::format("{} is not UTF-8 text", path.string()));
    check_key_depth(path, text);

    const auto file = std::make_shared<File>();
    file->path = path;
    try {
        file->top = toml::parse(text);
    } catch (const toml::parse_error& error) {
        throw BadInput(fmt::format("{}:{}: {}{}", path.string(), error.source().begin.line, error.description(),
                                   advice_on(error, text)));
    }
    TomlTable top(file, &file->top);
    known.emplace_back("format");
    top.allow_only(known);
    if (!top.has("format")) top.refuse("format", "the file must begin with 'format = 1'");
    if (top.count("format") != 1) top.refuse("format", "this version reads only 'format = 1'");
    return top;
}

void TomlTable::refuse(std::string_view key, std::string_view why) const {
    const toml::table& table = Access{*this}.table();
    const auto found = table.find(key);
    const toml::source_region& where = found != table.end() ? found->first.source() : table.source();
    throw BadInput(fmt::format("{}:{}: {}", file_->path.string(), std::max(where.begin.line, 1U), why));
}

void TomlTable::allow_only(const Words& known) const {
    for (const auto& [key, value] : Access{*this}.table()) {
        if (std::ranges::count(known, key.str()) > 0) continue;
        std::string help = suggestion(key, known);
        if (help.empty()) help = fmt::format("; here there are {}", fmt::join(known, ", "));
        refuse(key, fmt::format("unknown key '{}'{}", key.str().substr(0, longest_word), help));
    }
}

bool TomlTable::has(std::string_view key) const {
    return Access{*this}.table().contains(key);
}

bool TomlTable::has_list(std::string_view key) const {
    return has(key) && Access{*this}.need(key).is_array();
}

double TomlTable::number(std::string_view key, std::optional<double> fallback, NumberRange range) const {
    if (fallback && !has(key)) return *fallback;
    const std::optional<double> number = number_in(Access{*this}.need(key), range);
    if (!number) Access{*this}.expected(key, "a number" + describe(range));
    return *number;
}

std::uint32_t TomlTable::count(std::string_view key, std::optional<std::uint32_t> fallback, NumberRange range) const {
    if (fallback && !has(key)) return *fallback;
    const std::optional<double> number = number_in(Access{*this}.need(key), range);
    if (!number || *number != std::floor(*number)) Access{*this}.expected(key, "a whole number" + describe(range));
    return static_cast<std::uint32_t>(*number);
}

bool TomlTable::boolean(std::string_view key, bool fallback) const {
    if (!has(key)) return fallback;
    const auto* value = Access{*this}.need(key).as_boolean();
    if (value == nullptr) Access{*this}.expected(key, "true or false");
    return value->get();
}

std::string TomlTable::text(std::string_view key, std::optional<std::string_view> fallback) const {
    if (fallback && !has(key)) return std::string(*fallback);
    const auto* value = Access{*this}.need(key).as_string();
    if (value == nullptr || value->get().empty()) Access{*this}.expected(key, "some text in quotes");
    return value->get();
}

std::size_t TomlTable::choice(std::string_view key, const Words& names, std::optional<std::size_t> fallback) const {
    if (fallback && !has(key)) return *fallback;
    const std::string given = text(key);
    const auto found = std::ranges::find(names, given);
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
    const std::string help = suggestion(given, names);
    refuse(key, fmt::format("unknown {} '{}'{} There are {}", key, given, help.empty() ? "." : help,
                            fmt::join(names, ", ")));
}

std::filesystem::path TomlTable::path(std::string_view key) const {
    return file_->path.parent_path() / text(key);
}

std::vector<double> TomlTable::numbers(std::string_view key, std::size_t fewest, std::size_t most,
                                       NumberRange range) const {
    auto numbers = numbers_in(Access{*this}.need(key), fewest, most, range);
    if (!numbers) Access{*this}.expected(key, "a list of " + describe_list(fewest, most, range));
    return std::move(*numbers);
}

std::vector<std::vector<double>> TomlTable::rows(std::string_view key, std::size_t fewest, std::size_t most,
                                                 NumberRange range) const {
    const std::string what = "a list of lists of " + describe_list(fewest, most, range);
    const toml::array* list = Access{*this}.need(key).as_array();
    if (list == nullptr || list->empty()) Access{*this}.expected(key, what);
    std::vector<std::vector<double>> rows;
    for (const toml::node& item : *list) {
        auto row = numbers_in(item, fewest, most, range);
        if (!row) Access{*this}.expected(key, what);
        rows.push_back(std::move(*row));
    }
    return rows;
}

std::vector<std::string> TomlTable::texts(std::string_view key) const {
    const toml::array* list = Access{*this}.need(key).as_array();
    if (list == nullptr || !list->is_homogeneous(toml::node_type::string)) {
        Access{*this}.expected(key, "a list of texts in quotes");
    }
    std::vector<std::string> texts;
    for (const toml::node& item : *list) texts.push_back(item.as_string()->get());
    return texts;
}

TomlTable TomlTable::table(std::string_view key) const {
    if (!has(key)) return {file_, &file_->empty};
    const toml::table* inner = Access{*this}.need(key).as_table();
    if (inner == nullptr) Access{*this}.expected(key, "one table, with single brackets round its name");
    return {file_, inner};
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
    if (!has(key)) return {};
    const toml::array* list = Access{*this}.need(key).as_array();
    if (list == nullptr || !(list->empty() || list->is_array_of_tables())) {
        Access{*this}.expected(key, fmt::format("a list of tables, each headed [[{}]]", key));
    }
    std::vector<TomlTable> tables;
    for (const toml::node& item : *list) tables.push_back({file_, item.as_table()});
    return tables;
}

}  // namespace fieldloom::core
