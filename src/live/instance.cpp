#include "fieldloom/live/instance.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/core/error.hpp"
#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/live/host_documents.hpp"
#include "fieldloom/live/orbit.hpp"
#include "fieldloom/live/watchdog.hpp"

namespace fieldloom::live {
namespace {

const sdk::Entry* entry_in(void* handle) {
    const auto* version = static_cast<const int*>(dlsym(handle, "fieldloom_contract_version"));
    if (version != nullptr && *version != sdk::contract_version) {
        throw core::BadInput(fmt::format("has contract version {}, and this host has {}; build it again", *version,
                                         sdk::contract_version));
    }
    const auto* entry = static_cast<const sdk::Entry*>(dlsym(handle, "fieldloom_client"));
    if (version == nullptr || entry == nullptr) throw core::BadInput("lacks the symbols of FIELDLOOM_CLIENT(...)");
    if (entry->layout != sdk::layout_of_contract()) throw core::BadInput("was built with another SDK; build it again");
    return entry;
}

std::int64_t sample_at(double time_s) {
    return std::llround(time_s * sdk::sample_rate);
}

}  // namespace

Module::Module(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {
    const PhaseScope phase(Phase::loading, path_.c_str());
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) throw core::BadInput(fmt::format("cannot be loaded: {}", dlerror()));
    try {
        entry_ = entry_in(handle_);
    } catch (const core::BadInput&) {
        dlclose(handle_);
        throw;
    }
}

Module::~Module() {
    const PhaseScope phase(Phase::stopping, path_.c_str());
    dlclose(handle_);
}

Instance::Instance(std::unique_ptr<Module> module, const core::Value::Map& saved, sdk::Assets& assets,
                   const SceneRun& scene)
    : module_(std::move(module)), documents_(saved) {
    declare_host_documents(documents_);
    sdk::Setup setup{documents_, assets, saved.empty(), {}, scene.file, scene.outputs};
    std::string error;
    const PhaseScope phase(Phase::starting, module_->path().c_str());
    client_ = module_->entry().start(setup, error);
    if (client_ == nullptr && !scene.file.empty()) throw core::BadInput(error.substr(sdk::threw.size()));
    if (client_ == nullptr) throw core::BadInput(fmt::format("could not start: it {}", error));
    feed_ = std::move(setup.feed);
}

Instance::~Instance() {
    const PhaseScope phase(Phase::stopping, module_->path().c_str());
    module_->entry().stop(client_);
}

const sdk::Turn& Instance::play(const Cue& cue, evidence::Frame& frame) {
    const double time_s = documents_["clock"]["time"].number();
    frame.restart(time_s);
    sound_.assign(2 * (sample_at(time_s + cue.step_s) - sample_at(time_s)), 0);
    std::vector<sdk::Handle> handles = turn_ ? std::move(turn_->handles) : std::vector<sdk::Handle>();
    handles.clear();
    turn_.emplace(sdk::Turn{documents_, frame, cue.step_s, Orbit::read(documents_).camera(), cue.pointer, sound_,
                            sample_at(time_s), std::move(handles)});
    std::string error;
    {
        const PhaseScope phase(Phase::frame, module_->path().c_str());
        module_->entry().frame(client_, *turn_, error);
    }
    if (!error.empty()) throw core::BadInput(error);
    const double last_time_s = documents_.schema_of("clock")->fields.front().highest;
    documents_.put("clock", {{"time", std::min(time_s + cue.step_s, last_time_s)}});
    return *turn_;
}

const sdk::Turn& Instance::prove(const Cue& cue, evidence::Frame& frame) {
    const sdk::Turn& turn = play(cue, frame);
    evidence::Planner planner;
    const evidence::Plan& plan = planner.plan(frame, {.bits = 0xFF}, {});
    if (!plan.rejected.empty()) {
        const auto& first = plan.rejected.front();
        throw core::BadInput(
            fmt::format("made the invalid claim '{}': {}", frame.claims[first.claim].id, name_of(first.reason)));
    }
    for (const evidence::Resource& resource : frame.resources) {
        if (!is_well_formed(resource))
            throw core::BadInput(fmt::format("declared '{}' with a wrong size", resource.key));
    }
    if (!std::ranges::all_of(sound_, [](float sample) { return std::isfinite(sample); })) {
        throw core::BadInput("made sound that is not finite");
    }
    return turn;
}

}  // namespace fieldloom::live
