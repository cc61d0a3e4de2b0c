#pragma once

#include <functional>

#include "fieldloom/clients/room/program/program.hpp"
#include "fieldloom/clients/room/receipt.hpp"
#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::clients::room {

/// Holds the stems of a run that has no --out. It is emptied afterwards, and by the next run if this one is killed.
class PlaybackFolder {
public:
    explicit PlaybackFolder(const std::string& bus);
    ~PlaybackFolder();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    core::Descriptor lock_;
};

struct PlaybackSetup {
    std::string bus;
    bool video = true;
    const ProgramSetup& program;
    std::function<void()> save_receipt;  ///< Called every second and at the end, once `playback` is filled in.
};

/// Plays the program, the cameras, the stems and the mix to OBS in real time, to the end or until a signal asks it to
/// stop. They must be on disk. A frame that is too late is left out.
void play_to_obs(const Shoot& shoot, const PlaybackSetup& setup, Receipt& receipt);

}  // namespace fieldloom::clients::room
