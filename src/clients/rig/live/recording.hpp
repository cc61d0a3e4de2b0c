#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>

#include "fieldloom/clients/rig/live/film.hpp"
#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/room/live/engine.hpp"
#include "fieldloom/room/live/recorder.hpp"

namespace fieldloom::clients::rig {

/// All that --out holds, but for the two JSON files. If any file cannot be written, all stop there.
class Recording {
public:
    /// Joins the engine's outputs, and touches no file. The engine must outlive it.
    Recording(const room::Rig& rig, room::Engine& engine, bool video);

    /// Makes the files in `out`, or in a new "take-N" inside it if it holds anything that they might replace.
    /// The papers are written first, since the folder is claimed with an empty sync.json.
    void begin(const std::filesystem::path& out, std::uint64_t time_reference,
               const std::function<void()>& write_papers);
    const std::filesystem::path& folder() const { return folder_; }

    const room::Recorder& stems() const { return stems_; }
    /// The program's, and then those of cameras(). There are none without video.
    std::deque<Film>& films() { return films_; }
    const std::deque<Film>& films() const { return films_; }
    const std::vector<std::string>& cameras() const { return cameras_; }

    /// Each writes what has come for some files, and may have a thread of its own. None throws.
    std::vector<std::function<void()>> chores();
    /// Does a job that writes, unless the recording has failed, and notes its failure. Any thread may call.
    void attempt(const std::function<void()>& job);
    /// Once the engine has ended and no chore runs.
    void finish();

    /// Why it stopped. Empty while all is well.
    std::string failure() const;

private:
    room::Engine& engine_;
    room::Recorder stems_;
    std::deque<Film> films_;
    std::vector<std::string> cameras_;
    std::filesystem::path folder_;
    mutable std::mutex mutex_;
    std::string failure_;
};

}  // namespace fieldloom::clients::rig
