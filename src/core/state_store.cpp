#include "fieldloom/core/state_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"

namespace fieldloom::core {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largest_state_mebibytes = 64;
constexpr std::chrono::seconds good_copy_interval{2};

/// Unlike other bad contents, this may be mended by moving the file aside.
struct Damaged : BadInput {
    Damaged(const fs::path& path, std::string_view why)
        : BadInput(fmt::format("{} is damaged or no state file: {}", path.string(), why)) {}
};

fs::path good_copy_of(const fs::path& path) {
    return path.string() + ".good";
}

fs::path free_name_aside(const fs::path& path) {
    for (int number = 1;; ++number) {
        fs::path aside = fmt::format("{}.damaged-{}", path.string(), number);
        if (!fs::exists(aside)) return aside;
    }
}

}  // namespace

Value read_state(const fs::path& path) {
    if (!fs::is_regular_file(path)) throw BadInput(fmt::format("there is no file {}", path.string()));
    const std::string bytes = read_input(path, largest_state_mebibytes);
    Value state;
    try {
        state = from_message_pack(bytes);
    } catch (const BadInput& problem) {
        throw Damaged(path, problem.what());
    }
    const std::int64_t format = state["format"].integer();
    if (format > 1) throw BadInput(fmt::format("{} has format {}; this program reads 1", path.string(), format));
    const auto is_document = [](const auto& entry) { return !entry.second["type"].text().empty(); };
    if (format != 1 || state["documents"].kind() != Value::Kind::map ||
        !std::ranges::all_of(state["documents"].map(), is_document)) {
        throw Damaged(path, "it lacks a format or typed documents");
    }
    return state;
}

StateStore::StateStore(const fs::path& path) : path_(fs::weakly_canonical(fs::absolute(path))) {
    if (fs::is_directory(path_)) throw BadInput(fmt::format("{} is a folder, not a state file", path_.string()));
    fs::create_directories(path_.parent_path());
    lock_ = try_lock(path_.string() + ".lock");
    if (!lock_) throw BadInput(fmt::format("another run is using {}; name a different --state", path_.string()));
    if (fs::exists(path_)) resume();
    generation_ = std::clamp<std::int64_t>(resumed_["generation"].integer(), 0, std::int64_t{1} << 62);
    writer_ = std::jthread([this](const std::stop_token& stop) { keep_writing(stop); });
}

StateStore::~StateStore() = default;

void StateStore::resume() {
    try {
        resumed_ = read_state(path_);
    } catch (const Damaged& damage) {
        const fs::path aside = free_name_aside(path_);
        const fs::path good = good_copy_of(path_);
        try {
            if (fs::exists(good)) resumed_ = read_state(good);
        } catch (const BadInput&) {
            fs::rename(good, free_name_aside(good));
        }
        const bool restored = resumed_.kind() == Value::Kind::map;
        if (restored) {
            // Copied and then replaced, because a kill while the name is free would look like a fresh start.
            fs::copy_file(path_, aside);
            replace_file(path_, to_message_pack(resumed_));
        } else {
            fs::rename(path_, aside);
        }
        log(Severity::warning, fmt::format("{}. It is now {}; {}", damage.what(), aside.string(),
                                           restored ? "going on from the last good state" : "starting afresh"));
    }
}

void StateStore::bank(std::shared_ptr<const Documents> snapshot) {
    {
        const std::scoped_lock lock(mutex_);
        waiting_.swap(snapshot);
    }
    banked_.notify_one();
}

void StateStore::close(const Documents& last) {
    writer_ = {};
    write(last, true);
}

void StateStore::write(const Documents& documents, bool with_good_copy) {
    Value state = resumed_;  // Keeps whatever else a later version put at the top.
    state.set("format", 1);
    state.set("generation", ++generation_);
    Value::Map saved = documents.all();
    std::erase_if(saved, [&](const auto& entry) {
        const Schema* schema = documents.schema_of(entry.first);
        return schema != nullptr && !schema->saved;
    });
    state.set("documents", std::move(saved));
    const std::string bytes = to_message_pack(state);
    replace_file(path_, bytes);
    if (with_good_copy) replace_file(good_copy_of(path_), bytes, true);
}

void StateStore::keep_writing(const std::stop_token& stop) {
    std::chrono::steady_clock::time_point good_copy_due;
    bool failing = false;
    for (;;) {
        std::unique_lock lock(mutex_);
        if (!banked_.wait(lock, stop, [&] { return waiting_ != nullptr; })) return;
        const std::shared_ptr<const Documents> snapshot = std::move(waiting_);
        lock.unlock();
        try {
            const auto now = std::chrono::steady_clock::now();
            write(*snapshot, now >= good_copy_due);
            if (now >= good_copy_due) good_copy_due = now + good_copy_interval;
            failing = false;
        } catch (const Failure& problem) {
            if (!std::exchange(failing, true)) log(Severity::warning, problem.what());
        }
    }
}

}  // namespace fieldloom::core
