#include "fieldloom/live/world.hpp"

#include <fmt/core.h>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::live {

World::World(const WorldSetup& setup, const core::Value::Map& saved, Notices& notices)
    : parent_(setup.parent), notices_(notices), reloader_(setup.module, parent_ == nullptr, setup.root) {
    if (!setup.scene.file.empty()) {
        root_ = std::filesystem::absolute(setup.scene.file).parent_path();
        instance_ = std::make_unique<Instance>(std::make_unique<Module>(setup.module), saved, textures_.emplace(root_),
                                               setup.scene);
        return;
    }
    const Candidate first = reloader_.start(saved);
    try {
        if (!first.fault.empty()) throw core::BadInput(first.fault);
        auto module = std::make_unique<Module>(*first.file);
        root_ = std::filesystem::absolute(setup.root.empty() ? module->entry().root : setup.root).lexically_normal();
        instance_ = std::make_unique<Instance>(std::move(module), saved, textures_.emplace(root_));
    } catch (const core::BadInput& problem) {
        if (parent_ != nullptr) parent_->send("refused", setup.module.string());
        throw core::BadInput(fmt::format("{} {}", setup.module.string(), problem.what()));
    }
    documents().put("telemetry", {{"loads", loads_}});
    unacknowledged_ = setup.module;
}

const sdk::Turn* World::play(const Cue& cue, const std::shared_ptr<const core::Documents>& snapshot,
                             evidence::Frame& frame) {
    const sdk::Turn* turn = nullptr;
    if (const std::optional<Candidate> candidate = reloader_.collect(snapshot)) turn = swap(*candidate, cue, frame);
    try {
        if (turn == nullptr && !halted_) turn = &instance_->play(cue, frame);
    } catch (const core::BadInput& problem) {
        documents() = *snapshot;
        halted_ = true;
        notices_.raise("client", fmt::format("the client is halted, because its frame {}", problem.what()));
        if (parent_ != nullptr) parent_->send("threw");
    }
    if (turn == nullptr) frame.restart(documents()["clock"]["time"].number());
    // A new module may give the old version number to new contents.
    for (evidence::Resource& resource : frame.resources) {
        if (resource.kind != evidence::ResourceKind::rolling_texture && !textures_->holds(resource.key)) {
            resource.version += loads_ << 40U;
        }
    }
    return turn;
}

const sdk::Turn* World::swap(const Candidate& candidate, const Cue& cue, evidence::Frame& frame) {
    const auto began = std::chrono::steady_clock::now();
    try {
        if (!candidate.fault.empty()) throw core::BadInput(candidate.fault);
        auto next =
            std::make_unique<Instance>(std::make_unique<Module>(*candidate.file), documents().all(), *textures_);
        const sdk::Turn& turn = next->prove(cue, frame);
        instance_ = std::move(next);
        const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - began;
        documents().put("telemetry", {{"loads", ++loads_}, {"swap_ms", taken.count()}});
        halted_ = false;
        notices_.show("client", "");
        unacknowledged_ = candidate.source;
        return &turn;
    } catch (const core::BadInput& problem) {
        refuse(candidate, problem.what());
        return nullptr;
    }
}

void World::refuse(const Candidate& candidate, std::string_view fault) {
    const std::string text = fmt::format("the new module is refused: it {}", fault);
    notices_.show("client", text);
    core::log(core::Severity::error, text);
    documents().put("telemetry", {{"refusals", documents()["telemetry"]["refusals"].integer() + 1}});
    if (parent_ != nullptr) parent_->send("refused", candidate.source.string());
}

void World::frame_drawn() {
    if (unacknowledged_.empty()) return;
    if (parent_ != nullptr) {
        parent_->send(halted_ ? "refused" : "loaded", unacknowledged_.string());
    } else if (loads_ > 1) {
        core::log(core::Severity::note, fmt::format("reloaded {}", unacknowledged_.string()));
    }
    unacknowledged_.clear();
}

}  // namespace fieldloom::live
