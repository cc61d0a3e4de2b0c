#pragma once

#include "fieldloom/core/channel.hpp"
#include "fieldloom/live/instance.hpp"
#include "fieldloom/live/notices.hpp"
#include "fieldloom/live/reloader.hpp"
#include "fieldloom/live/textures.hpp"

namespace fieldloom::live {

struct WorldSetup {
    std::filesystem::path module;
    std::filesystem::path root;  ///< Of its shaders and assets. If empty, the folder that it was built from.
    /// The line to `watch`, if that started the host. It hears "loaded PATH", "refused PATH" and "threw".
    const core::Channel* parent = nullptr;
    SceneRun scene;  ///< If it has a file, the module is the program's own, and is neither tried nor reloaded.
};

/// The running client, its documents and its successors. It belongs to the frame thread.
class World {
public:
    /// Throws core::BadInput if the first module fails its trial.
    World(const WorldSetup& setup, const core::Value::Map& saved, Notices& notices);

    const std::filesystem::path& root() const { return root_; }
    const Textures& textures() const { return *textures_; }
    /// The reference lasts until play() is next called.
    core::Documents& documents() { return instance_->documents(); }
    const sdk::Feed& feed() const { return instance_->feed(); }
    void request(const std::filesystem::path& module) { reloader_.request(module); }

    /// Fills the frame, by a new module if one is ready and proves itself. `snapshot` is the documents as they stand.
    /// A client that throws is halted, with its documents as they were; until the next one, the result is null.
    const sdk::Turn* play(const Cue& cue, const std::shared_ptr<const core::Documents>& snapshot,
                          evidence::Frame& frame);
    /// Call when the frame has been drawn: only then is a new module acknowledged.
    void frame_drawn();
    bool halted() const { return halted_; }

private:
    const sdk::Turn* swap(const Candidate& candidate, const Cue& cue, evidence::Frame& frame);
    void refuse(const Candidate& candidate, std::string_view fault);

    const core::Channel* parent_;
    Notices& notices_;
    Reloader reloader_;
    std::filesystem::path root_;
    std::optional<Textures> textures_;
    std::unique_ptr<Instance> instance_;
    std::filesystem::path unacknowledged_;
    std::uint64_t loads_ = 1;
    bool halted_ = false;
};

}  // namespace fieldloom::live
