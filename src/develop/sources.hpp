#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <set>

#include "fieldloom/core/files.hpp"

namespace fieldloom::develop {

/// The hash of each file's contents, by its path within the project.
using Digest = std::map<std::filesystem::path, std::size_t>;

/// A project's files, by what a change to them calls for.
struct Sources {
    Digest code;     ///< C++ and CMake: a build.
    Digest shaders;  ///< Nothing: the host follows these itself.
    Digest assets;   ///< All under assets/: a restart.

    bool operator==(const Sources&) const = default;
};

/// Follows a project's folder. Hidden files, editors' backups and build folders do not count.
class SourceWatcher {
public:
    explicit SourceWatcher(std::filesystem::path project);

    /// Becomes readable when something is written.
    int descriptor() const { return events_.get(); }
    /// Takes note of what was written, and returns how long to wait until that has settled: zero if it has.
    std::chrono::milliseconds unsettled_for();
    /// The files as they are now. Only those that were written are read again.
    const Sources& look();

private:
    void scan(const std::filesystem::path& folder, int depth);

    std::filesystem::path project_;
    core::Descriptor events_;
    std::set<int> asset_folders_;
    std::set<std::pair<int, std::string>> being_written_;
    std::chrono::steady_clock::time_point last_event_;
    bool stale_ = true;
    std::map<std::filesystem::path, std::pair<core::FileStamp, std::size_t>> hashes_;
    Sources sources_;
};

}  // namespace fieldloom::develop
