#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/core/command_line.hpp"

namespace fieldloom::clients::room {

/// The part of the command line that `sync` and `room` share. Names of files are as the user typed them.
struct SyncOptions {
    struct Offset {
        std::string file;
        double start_s = 0;
    };

    std::vector<std::filesystem::path> inputs;
    std::filesystem::path out;
    std::optional<std::string> reference;
    bool first_is_reference = false;  ///< If none is named, and the first input is a file.
    std::vector<Offset> offsets;
    std::shared_ptr<void> thread_limit;  ///< --threads holds for as long as this lives.
};

/// Reads those options, and hands the command's `own` to their takers. False if it only had to print help.
bool parse_sync_options(std::string_view summary, const std::vector<core::Option>& own, int argc, char** argv,
                        SyncOptions& options);

}  // namespace fieldloom::clients::room
