#include "fieldloom/audio/dsp/response.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr int most_mebibytes = 16;

std::optional<double> next_number(std::istream& fields) {
    std::string field;
    fields >> field;
    const char* end = field.data() + field.size();
    double value = 0;
    const auto result = std::from_chars(field.data() + (field.starts_with('+') ? 1 : 0), end, value);
    if (result.ec != std::errc{} || result.ptr != end || !std::isfinite(value)) return std::nullopt;
    return value;
}

std::optional<ResponsePoint> parse_row(std::string row) {
    std::erase(row, '"');
    // A comma is a decimal mark where something else already parts the first two fields.
    for (const char comma : {'.', ' '}) {
        std::string text = row;
        std::ranges::replace(text, ';', ' ');
        std::ranges::replace(text, ',', comma);
        std::istringstream fields(text);
        const auto hz = next_number(fields);
        const auto db = next_number(fields);
        if (hz && db) return ResponsePoint{*hz, *db};
    }
    return std::nullopt;
}

}  // namespace

std::vector<ResponsePoint> calibrated_response(const RigCalibration& calibration, std::string_view source,
                                               int channel) {
    std::vector<ResponsePoint> widest;
    for (const PathCalibration& path : calibration.paths) {
        if (path.source != source || path.channel != channel) continue;
        std::vector<ResponsePoint> usable;
        for (const auto& point : path.response) {
            const auto holds = [&](const FrequencyBand& band) {
                return band.low_hz <= point.hz && point.hz <= band.high_hz;
            };
            if (std::ranges::any_of(path.usable_bands, holds)) usable.push_back({point.hz, point.gain_db});
        }
        if (usable.size() > widest.size()) widest = std::move(usable);
    }
    return widest;
}

std::vector<ResponsePoint> read_response(const std::filesystem::path& file) {
    const std::string text = core::read_input(file, most_mebibytes);
    std::istringstream lines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    std::vector<ResponsePoint> response;
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        const auto refuse = [&](const char* why) {
            throw core::BadInput(fmt::format("{}:{}: {}", file.string(), number, why));
        };
        ++number;
        const std::size_t start = line.find_first_not_of(" \t\r,;\"");
        if (start == std::string::npos || line[start] == '#' || line[start] == '*') continue;
        const auto point = parse_row(line);
        if (!point && !response.empty()) refuse("a row must start with hertz and decibels");
        if (!point || point->hz == 0) continue;
        if (point->hz <= (response.empty() ? 0 : response.back().hz)) refuse("the frequencies must rise");
        if (std::abs(point->db) > 300) refuse("the level must be within 300 dB of 0");
        response.push_back(*point);
    }
    if (response.size() < 2)
        throw core::BadInput(fmt::format("{}: a response needs two or more rows of hertz and decibels", file.string()));
    return response;
}

}  // namespace fieldloom::audio::dsp
