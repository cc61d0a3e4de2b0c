#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/core/columns.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/media/camera.hpp"
#include "fieldloom/room/live/rig.hpp"
#include "fieldloom/sound/graph.hpp"

namespace fieldloom::clients::devices {
namespace {

constexpr std::size_t longest_name = 32;

struct Listed {
    std::string kind;
    std::string id;
    std::string description;
    int channels = 0;
    bool is_default = false;
};

void add_sound_devices(std::vector<Listed>& listed) {
    const std::vector<sound::Device> devices = sound::connect()->devices();
    for (const bool sinks : {false, true}) {
        for (const sound::Device& device : devices) {
            if (device.is_sink != sinks || device.is_ours) continue;
            listed.push_back({sinks ? "loudspeaker" : "microphone", device.id, core::printable(device.description),
                              device.channels, device.is_default});
        }
    }
}

std::string to_table(const std::vector<Listed>& listed) {
    core::Table table{{{"Kind", "Name", "Channels", "Device"}}, "<<><"};
    for (const Listed& each : listed) {
        table.rows.push_back({each.kind, each.description + (each.is_default ? " (default)" : ""),
                              each.channels > 0 ? std::to_string(each.channels) : "", core::printable(each.id)});
    }
    return table.text();
}

std::string to_json(const std::vector<Listed>& listed) {
    core::Value::List devices;
    for (const Listed& each : listed) {
        devices.emplace_back(core::Value::Map{{"kind", each.kind},
                                              {"device", each.id},
                                              {"name", each.description},
                                              {"channels", each.channels},
                                              {"default", each.is_default}});
    }
    return core::to_json(core::Value::Map{{"format", 1}, {"devices", std::move(devices)}}) + "\n";
}

/// "Yeti Stereo Microphone" gives "yeti-stereo", and its twin "yeti-stereo-2".
std::string name_for(const Listed& device, std::vector<std::string>& taken) {
    std::string words;
    for (const unsigned char letter : device.description) {
        if (std::isalnum(letter) != 0 || letter >= 0x80) {
            words += static_cast<char>(std::tolower(letter));
        } else if (!words.empty() && words.back() != '-') {
            if (std::ranges::count(words, '-') == 1) break;
            words += '-';
        }
    }
    words = words.substr(0, std::min(words.find_last_not_of('-') + 1, longest_name));
    const std::string base = fieldloom::room::to_source_name(words.empty() ? device.kind : words);
    std::string name = base;
    for (int number = 2; std::ranges::count(taken, name) > 0; ++number) name = fmt::format("{}-{}", base, number);
    return taken.emplace_back(name);
}

std::string starter_rig(const std::vector<Listed>& listed) {
    std::vector<std::string> taken{"desktop", "phone", "laptop"};
    std::string sources;
    std::string loudspeakers;
    std::string reference;
    for (const Listed& device : listed) {
        const std::string name = name_for(device, taken);
        const std::string id = core::to_json(device.id);  // TOML reads JSON's strings.
        if (device.kind == "loudspeaker") {
            loudspeakers += fmt::format("\n# {}, for calls and `fieldloom calibrate`\n", device.description);
            loudspeakers += fmt::format("# [[loudspeaker]]\n# name = \"{}\"\n# device = {}\n", name, id);
            continue;
        }
        sources += fmt::format("\n# {}\n[[source]]\nname = \"{}\"\nkind = \"{}\"\ndevice = {}\n", device.description,
                               name, device.kind, id);
        if (device.channels > 1) sources += fmt::format("# channel = 1  # Keeps one of its {}.\n", device.channels);
        if (device.kind == "camera") sources += "# shows = [\"NAME\"]  # The sources whose talkers it shows.\n";
        if (device.kind == "microphone" && (reference.empty() || device.is_default)) reference = name;
    }
    if (sources.empty()) throw core::Failure("there is no microphone or camera to make a rig of");
    if (!reference.empty()) reference = fmt::format("reference = \"{}\"  # Its clock is the room's.\n", reference);
    return fmt::format(R"(format = 1
{}{}
# What this machine plays
# [[source]]
# name = "desktop"
# kind = "loopback"

# A phone, and another machine that runs `fieldloom node`. Both need the [server] below.
# [[source]]
# name = "phone"
# kind = "phone"

# [[source]]
# name = "laptop"
# kind = "node"
{}
# The dashboard; with this address, phones and other machines can reach it too.
# [server]
# listen = "0.0.0.0"
)",
                       reference, sources, loudspeakers);
}

core::ExitCode run_devices(int argc, char** argv) {
    std::filesystem::path out;
    bool as_json = false;
    const core::CommandLine line{
        .summary = "List this machine's microphones, loudspeakers and cameras, and write a starter rig.",
        .options = {{"out", "RIG.toml", "Write a rig of them there; an existing file is never replaced",
                     [&](const core::OptionValue& value) { out = value.text; }, 'o'},
                    {"json", "", "List them as JSON", [&](const core::OptionValue&) { as_json = true; }}}};
    if (!core::parse_command_line(line, argc, argv)) return core::ExitCode::done;
    if (!out.empty()) {
        core::check_output(out, {});
        if (exists(symlink_status(out))) throw core::BadInput(fmt::format("{} exists; name a new file", out.string()));
    }

    std::vector<Listed> listed;
    core::ExitCode outcome = core::ExitCode::done;
    try {
        add_sound_devices(listed);
    } catch (const core::Failure& problem) {
        core::log(core::Severity::warning, fmt::format("{}, so only cameras are listed", problem.what()));
        outcome = core::ExitCode::partial;
    }
    for (const media::CameraInfo& camera : media::list_cameras()) {
        listed.push_back({"camera", camera.id, core::printable(camera.name)});
    }
    fmt::print("{}", as_json ? to_json(listed) : to_table(listed));
    if (!out.empty()) {
        core::write_file(out, starter_rig(listed));
        core::log(core::Severity::note, fmt::format("wrote {0}; 'fieldloom room {0}' runs it", out.string()));
    } else if (!as_json && !listed.empty()) {
        core::log(core::Severity::note, "'fieldloom devices --out rig.toml' writes a rig of these");
    }
    return outcome;
}

}  // namespace
}  // namespace fieldloom::clients::devices

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::devices::run_devices(argc, argv); });
}
