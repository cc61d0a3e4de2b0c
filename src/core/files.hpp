#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::core {

/// Throws Failure, with the reason that errno gives.
[[noreturn]] void fail_to_write(const std::filesystem::path& path);

/// The whole of a small file, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Replaces a file in one step, by way of PATH.new, so that no kill leaves half of it or a heap of temporary files.
/// Only one process may do so at a time. `durable` waits for the disk.
void replace_file(const std::filesystem::path& path, std::string_view contents, bool durable = false);

/// Holds the lock for as long as the result or its process lasts. The result is empty if another holds it.
Descriptor try_lock(const std::filesystem::path& path);

/// Differs after a file is written or replaced. All zero for a missing file.
struct FileStamp {
    std::uint64_t inode = 0;
    std::int64_t bytes = 0;
    std::int64_t changed_ns = 0;

    bool operator==(const FileStamp&) const = default;
};

FileStamp stamp_of(const std::filesystem::path& path);

/// The folder above the program's bin, lib and share.
std::filesystem::path program_prefix();

/// $XDG_STATE_HOME/fieldloom. It may not exist yet.
std::filesystem::path state_home();

/// A folder under state_home() for what is remembered about that file or folder alone.
std::filesystem::path state_folder_of(const std::filesystem::path& subject);

}  // namespace fieldloom::core
