#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// Hands out the names of a run's outputs, so that none lands on a user's file or on another output.
class OutputFolder {
public:
    /// Writes nothing. Throws BadInput if `path` cannot be a folder.
    OutputFolder(std::filesystem::path path, std::span<const Clip> clips);
    /// Removes the folder if this run made it and left it empty.
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

    /// Throws Failure, saying how much is missing, unless the disk has room for `bytes` more.
    void require_space(double bytes) const;
    void create();

    /// A path for an output with a fixed name, such as "mix.wav". It is "mix-2.wav" if a user's file has that name.
    std::filesystem::path claim(std::string_view file_name);
    /// A stem is named after a user's file, so "a.wav" gives way to "a-stem.wav".
    std::filesystem::path claim_stem(std::string_view name);

    /// Names the results of earlier runs that this one has not replaced, since the stems may have moved under them.
    void warn_of_leftovers() const;

private:
    bool is_input(const std::filesystem::path& file) const;
    /// An input, or anything there that no earlier run wrote.
    bool is_users(const std::filesystem::path& file) const;

    std::filesystem::path path_;
    bool created_ = false;
    std::vector<std::filesystem::path> inputs_;
    std::set<std::string> claimed_;  ///< In lower case, as cards and many shares ignore case.
};

}  // namespace fieldloom::clients::room
