#include "fieldloom/clients/optics/ray_tables.hpp"

#include <fmt/compile.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "fieldloom/assets/data/csv.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"

namespace fieldloom::clients::optics {
namespace {

constexpr std::array<std::string_view, 6> column_names{"ox", "oy", "oz", "dx", "dy", "dz"};
constexpr double furthest_origin = 1e15;
constexpr std::size_t longest_number = 32;
constexpr std::size_t part_count = 64;

std::string bytes_of(const std::filesystem::path& path) {
    std::error_code unreadable;
    if (!is_fifo(path, unreadable)) return core::read_input(path, assets::most_csv_mebibytes);
    std::ifstream pipe(path, std::ios::binary);
    std::string bytes;
    for (std::array<char, 65536> block{}; pipe.read(block.data(), block.size()).gcount() > 0;) {
        if (bytes.size() + pipe.gcount() > assets::most_csv_mebibytes << 20U) {
            throw core::BadInput(
                fmt::format("{}: it is too large: the limit is {} MiB", path.string(), assets::most_csv_mebibytes));
        }
        bytes.append(block.data(), pipe.gcount());
    }
    if (!pipe.eof()) throw core::BadInput(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
    return bytes;
}

}  // namespace

RayTable::RayTable(std::filesystem::path path, const light::World& world) : path_(std::move(path)) {
    assets::CsvTable table = assets::parse_csv(bytes_of(path_), path_);
    lines_ = std::move(table.lines);
    const bool is_bare = table.columns.size() == column_names.size() && table.columns[0].name.empty();
    for (std::size_t i = 0; i < column_names.size(); ++i) {
        const auto named = std::ranges::count(table.columns, column_names[i], &assets::CsvColumn::name);
        if (!is_bare && named != 1) {
            throw core::BadInput(
                fmt::format("{}: the table needs the columns ox, oy, oz, dx, dy and dz, but has {} '{}'",
                            path_.string(), named == 0 ? "no" : "more than one", column_names[i]));
        }
        assets::CsvColumn& column =
            is_bare ? table.columns[i] : *std::ranges::find(table.columns, column_names[i], &assets::CsvColumn::name);
        if (!column.fault.empty()) throw core::BadInput(column.fault);
        columns_[i] = std::move(column.values);
    }
    const bool has_hole = light::black_hole_of(world) != nullptr;
    const light::Bounds horizon = has_hole ? bounds_of(*light::black_hole_of(world)) : light::Bounds{};
    for (std::size_t row = 0; row < size(); ++row) {
        for (std::size_t i = 0; i < column_names.size(); ++i) {
            const double number = columns_[i][row];
            if (!std::isfinite(number)) refuse(row, fmt::format("'{}' must be a finite number", column_names[i]));
            if (i < 3 && std::abs(number) > furthest_origin) {
                refuse(row, fmt::format("'{}' must be within {:g} of 0", column_names[i], furthest_origin));
            }
        }
        const light::Ray ray = (*this)[row];
        if (ray.direction == glm::dvec3(0)) refuse(row, "the direction is zero");
        if (has_hole && clamp(ray.origin, horizon.low, horizon.high) == ray.origin &&
            is_inside_horizon(world, ray.origin)) {
            refuse(row, "the ray starts inside the black hole's horizon");
        }
    }
}

light::Ray RayTable::operator[](std::size_t row) const {
    return {{columns_[0][row], columns_[1][row], columns_[2][row]},
            {columns_[3][row], columns_[4][row], columns_[5][row]}};
}

void RayTable::refuse(std::size_t row, std::string_view why) const {
    throw core::BadInput(fmt::format("{}:{}: {}", path_.string(), lines_[row], why));
}

std::string CsvRows::as_cell(std::string_view text) {
    // A spreadsheet would run what starts like a formula.
    std::string cell = text.find_first_of("=+-@") == 0 ? "'" : "";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

char* CsvRows::room_for(std::size_t letters) {
    if (size_ + letters >= text_.size()) text_.resize(2 * (size_ + letters + 1));
    return &text_[size_];
}

void CsvRows::end_cell(char* end) {
    *end = ',';
    size_ = static_cast<std::size_t>(end - text_.data()) + 1;
}

void CsvRows::add_cell(std::string_view cell) {
    end_cell(std::ranges::copy(cell, room_for(cell.size())).out);
}

void CsvRows::add_count(std::uint64_t count) {
    end_cell(fmt::format_to(room_for(longest_number), FMT_COMPILE("{}"), count));
}

void CsvRows::add(double number) {
    char* const place = room_for(longest_number);
    end_cell(is_single_ ? fmt::format_to(place, FMT_COMPILE("{}"), static_cast<float>(number))
                        : fmt::format_to(place, FMT_COMPILE("{}"), number));
}

void CsvRows::add(glm::dvec3 vector) {
    for (int axis = 0; axis < 3; ++axis) add(vector[axis]);
}

CsvFile::CsvFile(const std::filesystem::path& path, std::string_view header, light::Precision precision)
    : parts_(part_count, CsvRows(precision)) {
    if (!path.empty()) {
        stream_ = {std::fopen(output_.emplace(path).partial_path().c_str(), "wb"), std::fclose};
        if (!stream_) fail();
    }
    write(header);
    write("\n");
}

void CsvFile::write(std::size_t count, const std::function<void(std::size_t, CsvRows&)>& add_rows) {
    tbb::parallel_for(std::size_t{0}, part_count, [&](std::size_t part) {
        // Its own, so that threads share no cache line.
        CsvRows rows = std::move(parts_[part]);
        rows.clear();
        for (std::size_t i = count * part / part_count; i < count * (part + 1) / part_count; ++i) add_rows(i, rows);
        parts_[part] = std::move(rows);
    });
    for (const CsvRows& rows : parts_) write(rows.text());
}

void CsvFile::write(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stream_.get()) != text.size()) fail();
}

void CsvFile::flush() {
    if (std::fflush(stream_.get()) != 0) fail();
}

void CsvFile::commit() {
    if (stream_.get_deleter()(stream_.release()) != 0) fail();
    if (output_) output_->commit();
}

void CsvFile::fail() const {
    const char* why = std::strerror(errno);
    throw core::Failure(
        fmt::format("cannot write {}: {}", output_ ? output_->destination().string() : "the table", why));
}

}  // namespace fieldloom::clients::optics
