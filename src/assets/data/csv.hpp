#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace fieldloom::assets {

constexpr std::size_t most_csv_mebibytes = 1024;

struct CsvColumn {
    std::string name;  ///< In lower case, without a unit in brackets. Empty if the file has no header.
    /// NaN for an empty cell, for "NA" and its like, and for what is no number.
    std::vector<double> values;
    std::string fault;  ///< What to tell the user about the first cell that is no number, if the column is needed.
};

struct CsvTable {
    std::vector<CsvColumn> columns;
    std::vector<std::uint32_t> lines;  ///< Of each row, from 1.
};

/// Reads a table of numbers as spreadsheets and scripts write it: with commas, semicolons, tabs, bars or spaces
/// between cells, decimal points or commas, and with or without a title, a header, comments and empty rows. A column
/// with no name beside others that have one, such as the index that pandas writes, is left out.
/// Throws core::BadInput, naming the file and the line.
CsvTable read_csv(const std::filesystem::path& path);

/// The same for the bytes of such a file. `path` serves only for messages.
CsvTable parse_csv(std::string bytes, const std::filesystem::path& path);

}  // namespace fieldloom::assets
