#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <thread>

#include "fieldloom/core/descriptor.hpp"
#include "fieldloom/core/documents.hpp"

namespace fieldloom::core {

/// A state file's map of `format`, `generation` and `documents`. Throws BadInput if it is anything else.
Value read_state(const std::filesystem::path& path);

/// Keeps a world's documents in a file that is whole at every instant. FILE.good is a copy that is on the disk for
/// certain, and at most two seconds older.
class StateStore {
public:
    /// A damaged file is kept as FILE.damaged-N and the good copy takes its place. A missing file is a fresh state.
    /// Throws BadInput if the file is in use or from a later version of the program.
    explicit StateStore(const std::filesystem::path& path);
    ~StateStore();

    /// What the file held at the start.
    const Value::Map& resumed() const { return resumed_["documents"].map(); }

    /// Returns at once. Another thread writes the newest snapshot that it finds, and warns if it cannot.
    void bank(std::shared_ptr<const Documents> snapshot);
    /// Writes the last snapshot and waits for the disk. Throws Failure if it cannot. Bank nothing afterwards.
    void close(const Documents& last);

private:
    void resume();
    void write(const Documents& documents, bool with_good_copy);
    void keep_writing(const std::stop_token& stop);

    std::filesystem::path path_;
    Descriptor lock_;
    Value resumed_;
    std::int64_t generation_ = 0;
    std::mutex mutex_;
    std::condition_variable_any banked_;
    std::shared_ptr<const Documents> waiting_;
    std::jthread writer_;
};

}  // namespace fieldloom::core
