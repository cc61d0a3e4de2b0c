#pragma once

#include <array>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "fieldloom/clients/optics/options.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/optics/ray.hpp"

namespace fieldloom::clients::optics {

/// A user's table of rays, each of which has been checked. What is wrong is thrown as core::BadInput, with its line.
class RayTable {
public:
    RayTable(std::filesystem::path path, const light::World& world);

    std::size_t size() const { return lines_.size(); }
    light::Ray operator[](std::size_t row) const;
    [[noreturn]] void refuse(std::size_t row, std::string_view why) const;

private:
    std::filesystem::path path_;
    std::array<std::vector<double>, 6> columns_;
    std::vector<std::uint32_t> lines_;
};

/// Rows of CSV in the making. Numbers get the fewest digits that read back the same at the precision in use.
class CsvRows {
public:
    explicit CsvRows(light::Precision precision) : is_single_(precision == light::Precision::f32) {}

    /// Text as a cell that spreadsheets and scripts read as that text.
    static std::string as_cell(std::string_view text);

    void add_cell(std::string_view cell);
    void add_count(std::uint64_t count);
    void add(double number);
    void add(glm::dvec3 vector);
    void end_row() { text_[size_ - 1] = '\n'; }

    std::string_view text() const { return {text_.data(), size_}; }
    void clear() { size_ = 0; }

private:
    char* room_for(std::size_t letters);
    void end_cell(char* end);

    std::string text_;
    std::size_t size_ = 0;
    bool is_single_;
};

/// A table that gets its name only when whole, or standard output for an empty path. Throws core::Failure.
class CsvFile {
public:
    CsvFile(const std::filesystem::path& path, std::string_view header, light::Precision precision);

    /// Calls `add_rows` for each index, on all threads, and writes what it added in the order of the indices.
    void write(std::size_t count, const std::function<void(std::size_t index, CsvRows& rows)>& add_rows);
    /// Once all that belongs together is flushed, each can be committed.
    void flush();
    void commit();

private:
    void write(std::string_view text);
    [[noreturn]] void fail() const;

    std::optional<core::OutputFile> output_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{stdout, std::fflush};
    std::vector<CsvRows> parts_;
};

}  // namespace fieldloom::clients::optics
