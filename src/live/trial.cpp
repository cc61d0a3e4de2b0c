#include "fieldloom/live/trial.hpp"

#include "fieldloom/core/command.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/process.hpp"
#include "fieldloom/live/instance.hpp"
#include "fieldloom/live/textures.hpp"
#include "fieldloom/live/watchdog.hpp"

namespace fieldloom::live {
namespace {

constexpr int trial_frames = 8;
constexpr std::chrono::seconds time_limit{10};  // The child's watchdog acts sooner, unless the client defeats it.

void play_trial(const std::filesystem::path& path, const std::filesystem::path& root, const core::Value::Map& saved) {
    auto module = std::make_unique<Module>(path);
    Textures textures(root.empty() ? module->entry().root : root);
    Instance instance(std::move(module), saved, textures);
    evidence::Frame frame;
    for (int played = 0; played < trial_frames; ++played) instance.prove({}, frame);
}

}  // namespace

std::string try_module(const std::filesystem::path& module, const std::filesystem::path& root,
                       const core::Value::Map& saved) {
    const std::filesystem::path program = core::module_path("trial");
    auto [ours, theirs] = core::Channel::open();
    const core::Descriptor documents = core::memory_file(core::to_message_pack(saved));
    core::Child child(
        {{program, module, root}, {{documents.get(), STDIN_FILENO}, {theirs.descriptor(), parent_descriptor}}});
    const std::optional<int> outcome = child.wait(time_limit);
    while (const auto message = ours.receive()) {
        if (message->word == "passed" && outcome == 0) return {};
        if (message->word == "refused") return message->rest;
        if (message->word == "failed") return read_crash_report(message->rest).description;
    }
    return outcome ? core::describe_outcome(*outcome) : "hung";
}

int serve_trial(int argc, char** argv) {
    return core::run_guarded([&] {
        if (argc != 3) throw core::BadInput("this program is for 'fieldloom run' to start");
        const core::Value saved = core::from_message_pack(core::contents_of(core::Descriptor(dup(STDIN_FILENO))));
        const core::Channel parent{core::Descriptor(parent_descriptor)};
        const Watchdog watchdog(parent);
        try {
            play_trial(argv[1], argv[2], saved.map());
            parent.send("passed");
        } catch (const core::BadInput& problem) {
            parent.send("refused", problem.what());
        }
        return core::ExitCode::done;
    });
}

}  // namespace fieldloom::live
