#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "fieldloom/core/documents.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::live {

/// A module that has been through its trial.
struct Candidate {
    std::filesystem::path source;  ///< As it was named.
    /// The file that was tried. If it is a private copy, it is removed with the last pointer to it.
    std::shared_ptr<const std::filesystem::path> file;
    std::string fault;  ///< Empty if it passed.
};

/// Tries modules on a thread of its own, so that no frame waits for one.
class Reloader {
public:
    /// With `follows_file`, the module is tried again whenever it is written. Otherwise its file must never change.
    Reloader(std::filesystem::path module, bool follows_file, std::filesystem::path root);

    /// Tries the first module here and now, and starts the thread.
    Candidate start(const core::Value::Map& saved);
    /// Replaces any request that has not begun.
    void request(std::filesystem::path module);
    /// Call for each frame: later trials start from the snapshot.
    std::optional<Candidate> collect(std::shared_ptr<const core::Documents> snapshot);

private:
    Candidate examine(const std::filesystem::path& source, const core::Value::Map& saved) const;
    void keep_trying(const std::stop_token& stop, core::FileStamp tried);

    std::filesystem::path module_;
    bool follows_file_;
    std::filesystem::path root_;
    std::mutex mutex_;
    std::condition_variable_any requested_;
    std::filesystem::path request_;
    std::shared_ptr<const core::Documents> snapshot_;
    std::optional<Candidate> result_;
    std::jthread thread_;
};

}  // namespace fieldloom::live
