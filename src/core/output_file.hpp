#pragma once

#include <filesystem>
#include <string_view>

namespace fieldloom::core {

/// A file that gets its name only when whole. Until commit() it is a hidden file beside its destination,
/// which is removed if the object dies first or the process is interrupted, hung up on or terminated.
class OutputFile {
public:
    /// The destination's folder must exist.
    explicit OutputFile(std::filesystem::path destination);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    /// Where to write. The file exists, is empty, and its name says nothing of its format.
    const std::filesystem::path& partial_path() const { return partial_; }
    const std::filesystem::path& destination() const { return destination_; }

    /// Replaces whatever the destination held. Close the file first.
    void commit();

private:
    std::filesystem::path destination_;
    std::filesystem::path partial_;
};

/// Writes a small file in one step, through an OutputFile.
void write_file(const std::filesystem::path& destination, std::string_view contents);

}  // namespace fieldloom::core
