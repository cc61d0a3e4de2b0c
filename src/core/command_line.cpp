#include "fieldloom/core/command_line.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "fieldloom/core/error.hpp"

namespace fieldloom::core {
namespace {

template <typename Number>
std::optional<Number> read_number(std::string_view text, Number lowest, Number highest) {
    Number value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end() || !(value >= lowest && value <= highest)) return std::nullopt;
    return value;
}

void print_help(const CommandLine& line, std::string_view command) {
    std::vector<std::pair<std::string, std::string_view>> rows;
    for (const Option& known : line.options) {
        if (known.help.empty()) continue;
        const std::string letter = known.letter != 0 ? fmt::format("-{}, ", known.letter) : "";
        rows.emplace_back(fmt::format("{}--{} {}", letter, known.name, known.value), known.help);
    }
    rows.emplace_back("-h, --help", "Print this");
    std::size_t width = 0;
    for (const auto& row : rows) width = std::max(width, row.first.size());
    fmt::print("{}\nUsage: fieldloom {} {}{}[OPTION...]\n\nOptions:\n", line.summary, command, line.arguments,
               line.arguments.empty() ? "" : " ");
    for (const auto& [words, help] : rows) fmt::print("  {:<{}}  {}\n", words, width, help);
}

}  // namespace

void OptionValue::refuse(std::string_view expected) const {
    throw BadInput(fmt::format("--{}: '{}' is not {}", option, text, expected));
}

double OptionValue::number(double lowest, double highest) const {
    const auto value = read_number(text, lowest, highest);
    if (!value) refuse(fmt::format("a number from {} to {}", lowest, highest));
    return *value;
}

std::int64_t OptionValue::whole_number(std::int64_t lowest, std::int64_t highest) const {
    const auto value = read_number(text, lowest, highest);
    if (!value) refuse(fmt::format("a whole number from {} to {}", lowest, highest));
    return *value;
}

std::size_t OptionValue::choice(std::initializer_list<std::string_view> names) const {
    const auto* found = std::ranges::find(names, text);
    if (found == names.end()) refuse(fmt::format("{}", fmt::join(names, " or ")));
    return static_cast<std::size_t>(found - names.begin());
}

OptionValue::Size OptionValue::size(int smallest, int largest, int step) const {
    const std::size_t cross = text.find_first_of("xX");
    const auto width = read_number(std::string_view(text).substr(0, cross), smallest, largest);
    const auto height = read_number(std::string_view(text).substr(cross + 1), smallest, largest);
    if (cross == std::string::npos || !width || !height || *width % step != 0 || *height % step != 0) {
        refuse(
            fmt::format("WIDTHxHEIGHT in {} numbers from {} to {}", step == 2 ? "even" : "whole", smallest, largest));
    }
    return {*width, *height};
}

std::optional<std::vector<std::string>> parse_command_line(const CommandLine& line, int argc, char** argv) {
    const std::string_view command = argv[1];
    const auto refuse = [&](std::string_view why) {
        throw BadInput(fmt::format("{}; 'fieldloom {} --help' lists the options", why, command));
    };
    constexpr int first_code = 256;
    std::vector<option> table;
    std::string letters = "-:h";
    for (const Option& known : line.options) {
        const int code = known.letter != 0 ? known.letter : first_code + static_cast<int>(table.size());
        table.push_back({known.name, known.value.empty() ? no_argument : required_argument, nullptr, code});
        if (known.letter != 0) letters += fmt::format("{}{}", known.letter, known.value.empty() ? "" : ":");
    }
    table.push_back({"help", no_argument, nullptr, 'h'});
    table.push_back({});

    std::vector<std::string> arguments;
    optind = 0;
    for (int code = 0; (code = getopt_long(argc - 1, argv + 1, letters.c_str(), table.data(), nullptr)) != -1;) {
        if (code == 'h') return print_help(line, command), std::nullopt;
        // Within a cluster of letters, getopt has not yet moved past the word.
        if (code == '?' && optopt > 0 && optopt < first_code &&
            letters.find(static_cast<char>(optopt), 2) == std::string::npos) {
            refuse(fmt::format("there is no option -{}", static_cast<char>(optopt)));
        }
        if (code == '?') refuse(fmt::format("there is no option {}", argv[optind]));
        if (code == ':') refuse(fmt::format("{} needs a value", argv[optind]));
        if (code == 1) {
            arguments.emplace_back(optarg);
            continue;
        }
        const Option& known = line.options[std::ranges::find(table, code, &option::val) - table.begin()];
        known.take({known.name, known.value.empty() ? "" : optarg});
    }
    arguments.insert(arguments.end(), argv + 1 + optind, argv + argc);
    if (arguments.size() < line.fewest_arguments) refuse(fmt::format("{} needs {}", command, line.arguments));
    if (arguments.size() > line.most_arguments) refuse(fmt::format("'{}' is one word too many", arguments.back()));
    return arguments;
}

void check_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs) {
    namespace fs = std::filesystem;
    std::error_code absent;
    if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(input, output, absent); })) {
        throw BadInput(fmt::format("{} is an input, and would be overwritten", output.string()));
    }
    if (fs::is_directory(output, absent) || !output.has_filename()) {
        throw BadInput(fmt::format("'{}' is a folder; give the name of a file", output.string()));
    }
    if (output.has_parent_path() && !fs::is_directory(output.parent_path(), absent)) {
        throw BadInput(fmt::format("there is no folder {}", output.parent_path().string()));
    }
}

void check_outputs(std::span<const std::filesystem::path> outputs, std::span<const std::filesystem::path> inputs) {
    std::set<std::filesystem::path> named;
    for (const std::filesystem::path& output : outputs) {
        if (output.empty()) continue;
        check_output(output, inputs);
        if (!named.insert(weakly_canonical(absolute(output))).second) {
            throw BadInput(fmt::format("{} is named for two outputs", output.string()));
        }
    }
}

}  // namespace fieldloom::core
