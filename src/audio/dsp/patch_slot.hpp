#pragma once

#include <atomic>
#include <map>

#include "fieldloom/audio/dsp/patch.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::audio::dsp {

/// Runs a Faust file on a stem, and changes over to each good version of it with a crossfade. If the one that runs
/// blows up, the one before it takes over, or else the stem passes unchanged.
class PatchSlot {
public:
    /// Throws BadInput if the patch is no good, and Failure if this build has no Faust module.
    PatchSlot(std::filesystem::path file, int sample_rate);
    /// Logs a blow-up that tend() has not.
    ~PatchSlot();

    /// For the audio thread.
    void process(Step& samples) noexcept;

    /// For one other thread, a few times a second. Compiles the file if it or an import was saved and has stayed the
    /// same since the last call, frees what is out of use, and logs what happened.
    void tend();

private:
    using Stamps = std::map<std::filesystem::path, core::FileStamp>;

    std::unique_ptr<Patch> compile();
    void report_blow_up();

    std::filesystem::path file_;
    int sample_rate_;
    Stamps stamps_;
    bool is_stale_ = false;

    std::atomic<Patch*> offered_ = nullptr;  ///< Owned, on its way to the audio thread.
    std::atomic<Patch*> retired_ = nullptr;  ///< Owned, on its way back.
    std::atomic<bool> blew_up_ = false;

    struct Version {
        std::unique_ptr<Patch> patch;
        bool is_broken = false;
    };
    Version current_;
    Version previous_;
    float fade_ = 1;  ///< The current version's share.
};

}  // namespace fieldloom::audio::dsp
