#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fieldloom::core {

using Words = std::vector<std::string_view>;

/// The known word that takes the fewest slips of the hand to turn into this one. There must be one.
std::string_view nearest_word(std::string_view word, const Words& known);

/// Both ends are allowed. NaN never is.
struct NumberRange {
    double lowest = -std::numeric_limits<float>::max();
    double highest = std::numeric_limits<float>::max();
};

/// A table of a user's TOML file. Whatever is wrong is thrown as BadInput, as "FILE:LINE: what". A key with no
/// fallback must be there.
class TomlTable {
public:
    /// The top of a file, which must say `format = 1` and have no keys but `known` and that.
    static TomlTable read(const std::filesystem::path& path, Words known);

    /// Call this first, so that a misspelt key is not reported as a missing one.
    void allow_only(const Words& known) const;

    bool has(std::string_view key) const;
    bool has_list(std::string_view key) const;

    double number(std::string_view key, std::optional<double> fallback = {}, NumberRange range = {}) const;
    std::uint32_t count(std::string_view key, std::optional<std::uint32_t> fallback = {},
                        NumberRange range = {0, UINT32_MAX}) const;
    bool boolean(std::string_view key, bool fallback) const;
    /// Never empty, unless it is the fallback.
    std::string text(std::string_view key, std::optional<std::string_view> fallback = {}) const;
    /// The position of the key's text among `names`.
    std::size_t choice(std::string_view key, const Words& names, std::optional<std::size_t> fallback = {}) const;
    /// Relative to the file.
    std::filesystem::path path(std::string_view key) const;

    /// A list of `fewest` to `most` numbers.
    std::vector<double> numbers(std::string_view key, std::size_t fewest, std::size_t most,
                                NumberRange range = {}) const;
    /// A list of lists of `fewest` to `most` numbers.
    std::vector<std::vector<double>> rows(std::string_view key, std::size_t fewest, std::size_t most,
                                          NumberRange range = {}) const;
    std::vector<std::string> texts(std::string_view key) const;

    /// Empty if there is none.
    TomlTable table(std::string_view key) const;
    std::vector<TomlTable> tables(std::string_view key) const;

    /// Blames the key's line, or the table's if it has no such key.
    [[noreturn]] void refuse(std::string_view key, std::string_view why) const;

private:
    struct File;
    struct Access;
    TomlTable(std::shared_ptr<const File> file, const void* table) : file_(std::move(file)), table_(table) {}

    std::shared_ptr<const File> file_;
    const void* table_;  ///< toml++'s, whose header is slow to compile.
};

}  // namespace fieldloom::core
