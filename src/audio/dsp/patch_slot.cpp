#include "fieldloom/audio/dsp/patch_slot.hpp"

#include <fmt/core.h>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/process.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr float crossfade_s = 0.03F;
constexpr int most_source_mebibytes = 1;
constexpr std::chrono::seconds trial_time{20};

/// libfaust can crash or never end, and so can what it makes, so each version is first tried in another process.
void try_out(const std::filesystem::path& file, const std::string& source, int sample_rate) {
    const core::Descriptor input = core::memory_file(source);
    const core::Descriptor output = core::memory_file();
    core::Child trial(
        {{core::module_path("patch_trial"), file, std::to_string(sample_rate)}, {{input.get(), 0}, {output.get(), 1}}});
    const std::optional<int> outcome = trial.wait(trial_time);
    if (!outcome)
        throw core::BadInput(
            fmt::format("{}: it took over {} s to compile and try", file.string(), trial_time.count()));
    if (*outcome == 0) return;
    const std::string problem = core::contents_of(output);
    throw core::BadInput(
        !problem.empty() ? problem : fmt::format("{}: its trial {}", file.string(), core::describe_outcome(*outcome)));
}

}  // namespace

PatchSlot::PatchSlot(std::filesystem::path file, int sample_rate) : file_(std::move(file)), sample_rate_(sample_rate) {
    current_.patch = compile();
}

PatchSlot::~PatchSlot() {
    report_blow_up();
    delete offered_.load();
    delete retired_.load();
}

std::unique_ptr<Patch> PatchSlot::compile() {
    stamps_[file_] = core::stamp_of(file_);
    std::string source = core::read_input(file_, most_source_mebibytes);
    if (source.starts_with("\xEF\xBB\xBF")) source.erase(0, 3);
    std::erase(source, '\r');

    const auto compile_patch = reinterpret_cast<decltype(&fieldloom_compile_patch)>(
        core::load_entry("faust", "fieldloom_compile_patch", "a Faust patch"));
    try_out(file_, source, sample_rate_);
    CompiledPatch result;
    compile_patch(file_, source, sample_rate_, result);
    if (!result.patch) throw core::BadInput(result.problem);
    for (const auto& import : result.imports) stamps_.try_emplace(import, core::stamp_of(import));
    return std::move(result.patch);
}

void PatchSlot::report_blow_up() {
    if (!blew_up_.exchange(false)) return;
    core::log(core::Severity::warning,
              fmt::format("{}: its output blew up, so it was taken off the stem", file_.string()));
}

void PatchSlot::tend() {
    delete retired_.exchange(nullptr);
    report_blow_up();
    bool is_changing = false;
    for (auto& [path, stamp] : stamps_) {
        const core::FileStamp now = core::stamp_of(path);
        is_changing |= std::exchange(stamp, now) != now;
    }
    if (!std::exchange(is_stale_, is_changing) || is_changing) return;
    try {
        delete offered_.exchange(compile().release());
        core::log(core::Severity::note, fmt::format("reloaded {}", file_.string()));
    } catch (const std::exception& problem) {
        core::log(core::Severity::warning, fmt::format("{}; the last good patch stays", problem.what()));
    }
}

void PatchSlot::process(Step& samples) noexcept {
    if (fade_ == 1 && offered_.load() != nullptr && retired_.load() == nullptr) {
        if (!current_.is_broken) std::swap(current_, previous_);
        retired_.store(current_.patch.release());
        current_ = {std::unique_ptr<Patch>(offered_.exchange(nullptr))};
        fade_ = 0;
    }
    const Step dry = samples;
    const auto run = [&](Version& version, Step& out) {
        if (!version.patch || version.is_broken) return false;
        version.patch->process(dry, out);
        version.is_broken = !is_sane(out);
        if (version.is_broken) blew_up_.store(true);
        return !version.is_broken;
    };
    Step fresh;
    const bool works = run(current_, fresh);
    if ((!works || fade_ < 1) && !run(previous_, samples)) samples = dry;
    const float from = std::exchange(fade_, std::min(1.F, fade_ + step_size / (crossfade_s * sample_rate_)));
    if (!works) return;
    const Step fading = std::exchange(samples, {});
    add_ramped(fading, 1 - from, 1 - fade_, samples);
    add_ramped(fresh, from, fade_, samples);
}

}  // namespace fieldloom::audio::dsp
