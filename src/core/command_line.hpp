#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fieldloom::core {

/// What the user typed after an option. Each reading throws BadInput, which names the option.
struct OptionValue {
    struct Size {
        int width = 0;
        int height = 0;
    };

    std::string_view option;  ///< Without its dashes.
    std::string text;

    double number(double lowest, double highest) const;
    std::int64_t whole_number(std::int64_t lowest, std::int64_t highest) const;
    /// The position of the text among `names`.
    std::size_t choice(std::initializer_list<std::string_view> names) const;
    /// WIDTHxHEIGHT, each a multiple of `step`.
    Size size(int smallest, int largest, int step = 1) const;
    [[noreturn]] void refuse(std::string_view expected) const;
};

struct Option {
    const char* name;
    std::string_view value;  ///< What the help calls its value. Empty for a flag.
    std::string_view help;   ///< Empty for an option that only the program passes to itself.
    std::function<void(const OptionValue&)> take;
    char letter = 0;
};

struct CommandLine {
    std::string_view summary;
    std::string_view arguments;  ///< As the help shows them.
    std::size_t fewest_arguments = 0;
    std::size_t most_arguments = 0;
    std::vector<Option> options;
};

/// Hands each option to its `take`, in the order typed, and returns the other words. Empty if it only had to print
/// help. `argv[1]` names the command.
std::optional<std::vector<std::string>> parse_command_line(const CommandLine& line, int argc, char** argv);

/// Throws BadInput if `output` is one of `inputs` under any name, is a folder, or lies in none that exists.
void check_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs);
/// The same for each that is not empty, and also if two of them are one file.
void check_outputs(std::span<const std::filesystem::path> outputs, std::span<const std::filesystem::path> inputs);

}  // namespace fieldloom::core
