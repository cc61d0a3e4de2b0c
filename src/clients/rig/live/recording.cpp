#include "fieldloom/clients/rig/live/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::rig {
namespace {

namespace fs = std::filesystem;

/// A guest may join under any name, so any such file is in the way.
bool might_be_replaced(const fs::directory_entry& entry) {
    const std::string name = files::lower_case(entry.path().filename().string());
    return name.ends_with(".wav") || name.ends_with(".mp4") || name == "receipt.json";
}

/// Of two runs that start together, only one can make sync.json.
bool claim(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw core::BadInput(fmt::format("--out: cannot make {}: {}", folder.string(), error.message()));
    if (std::any_of(fs::directory_iterator(folder, error), {}, might_be_replaced)) return false;
    std::FILE* file = std::fopen((folder / "sync.json").c_str(), "wx");
    if (file == nullptr && errno != EEXIST) {
        throw core::Failure(fmt::format("cannot write in {}: {}", folder.string(), std::strerror(errno)));
    }
    return file != nullptr && std::fclose(file) == 0;
}

}  // namespace

Recording::Recording(const room::Rig& rig, room::Engine& engine, bool video)
    : engine_(engine), stems_(rig.sample_rate) {
    engine.add_output(stems_.output());
    if (!video) return;
    const FilmFormat format{rig.program.width, rig.program.height, media::FrameRate::nearest(rig.program.fps),
                            rig.sample_rate};
    films_.emplace_back("program.mp4", format);
    for (const room::RigSource& source : rig.sources) {
        if (!source.record) continue;
        cameras_.push_back(source.name);
        FilmFormat own = format;
        if (source.width > 0) std::tie(own.width, own.height) = std::pair(source.width, source.height);
        films_.emplace_back(source.name + ".mp4", own);
    }
    for (Film& film : films_) engine.add_output(film.output());
}

void Recording::begin(const fs::path& out, std::uint64_t time_reference, const std::function<void()>& write_papers) {
    folder_ = out;
    for (int take = 2; !claim(folder_); ++take) folder_ = out / fmt::format("take-{}", take);
    core::log(core::Severity::note, fmt::format("recording into {}{}", folder_.string(),
                                                folder_ == out ? "" : ", since the folder above it holds a recording"));
    attempt(write_papers);
    stems_.begin(folder_, time_reference);
    for (Film& film : films_) film.begin(folder_);
}

void Recording::attempt(const std::function<void()>& job) {
    if (!failure().empty()) return;
    try {
        job();
    } catch (const std::exception& problem) {
        const std::scoped_lock lock(mutex_);
        if (failure_.empty()) failure_ = problem.what();
    }
}

std::vector<std::function<void()>> Recording::chores() {
    std::vector<std::function<void()>> chores{[this] { attempt([&] { stems_.write(engine_.end_s()); }); }};
    for (Film& film : films_) chores.emplace_back([this, &film] { attempt([&] { film.write(engine_.end_s()); }); });
    return chores;
}

void Recording::finish() {
    attempt([&] { stems_.write(engine_.finished_s()); });
    for (Film& film : films_) attempt([&] { film.finish(engine_.finished_s()); });
}

std::string Recording::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

}  // namespace fieldloom::clients::rig
