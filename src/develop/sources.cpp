#include "fieldloom/develop/sources.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "fieldloom/core/error.hpp"

namespace fieldloom::develop {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto quiet_when_closed = 25ms;  // Bridges the steps of a save by rename, and of "save all".
constexpr auto quiet_when_open = 1000ms;
constexpr int deepest_folder = 16;  // Links may form a loop.

constexpr std::array code_endings{".cpp", ".cc", ".cxx", ".c",   ".hpp", ".hh",
                                  ".hxx", ".h",  ".inc", ".inl", ".ipp", ".cmake"};

bool is_ignored(std::string_view name) {
    return name.starts_with('.') || name.starts_with('#') || name.ends_with('~');
}

bool is_code(const fs::path& path) {
    return path.filename() == "CMakeLists.txt" || std::ranges::count(code_endings, path.extension().native()) > 0;
}

}  // namespace

SourceWatcher::SourceWatcher(fs::path project)
    : project_(std::move(project)), events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
    if (!events_) throw core::Failure(fmt::format("cannot watch files: {}", std::strerror(errno)));
}

std::chrono::milliseconds SourceWatcher::unsettled_for() {
    const auto now = std::chrono::steady_clock::now();
    alignas(inotify_event) std::array<char, 8192> bytes;
    for (ssize_t count = 0; (count = read(events_.get(), bytes.data(), bytes.size())) > 0;) {
        for (ssize_t at = 0; at < count;) {
            const auto& event = *reinterpret_cast<const inotify_event*>(bytes.data() + at);
            at += static_cast<ssize_t>(sizeof(event) + event.len);
            const std::string name = event.len > 0 ? event.name : "";
            if (is_ignored(name)) continue;
            stale_ = true;
            // A log or a state file that is written without pause must not hold a build back.
            if (!is_code(name) && !asset_folders_.contains(event.wd)) continue;
            last_event_ = now;
            if ((event.mask & IN_MODIFY) != 0) {
                being_written_.emplace(event.wd, name);
            } else {
                being_written_.erase({event.wd, name});
            }
        }
    }
    const auto left = last_event_ + (being_written_.empty() ? quiet_when_closed : quiet_when_open) - now;
    if (left <= 0ms) being_written_.clear();
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(left), 0ms);
}

const Sources& SourceWatcher::look() {
    if (std::exchange(stale_, false)) {
        sources_ = {};
        scan({}, 0);
    }
    return sources_;
}

void SourceWatcher::scan(const fs::path& folder, int depth) {
    const fs::path place = project_ / folder;
    const bool holds_assets = depth > 0 && *folder.begin() == "assets";
    const int watch =
        inotify_add_watch(events_.get(), place.c_str(), IN_MODIFY | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE);
    if (holds_assets) asset_folders_.insert(watch);
    std::error_code vanished;  // Files come and go while we look; the event for that brings us back.
    for (fs::directory_iterator at(place, vanished); at != fs::directory_iterator(); at.increment(vanished)) {
        const fs::path path = folder / at->path().filename();
        if (is_ignored(path.filename().native())) continue;
        if (at->is_directory(vanished)) {
            if (depth < deepest_folder && !fs::exists(at->path() / "CMakeCache.txt", vanished)) scan(path, depth + 1);
            continue;
        }
        Digest* digest = holds_assets ? &sources_.assets : nullptr;
        if (path.extension() == ".glsl") digest = &sources_.shaders;
        if (is_code(path)) digest = &sources_.code;
        if (digest == nullptr || !at->is_regular_file(vanished)) continue;
        auto& [stamp, hash] = hashes_[path];
        if (const core::FileStamp now = core::stamp_of(at->path()); std::exchange(stamp, now) != now) {
            hash = std::hash<std::string>()(core::read_file(at->path()).value_or(""));
        }
        digest->emplace(path, hash);
    }
}

}  // namespace fieldloom::develop
