// The entry point of node.
#include "fieldloom/core/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <limits>
#include <span>
#include <utility>

#include "fieldloom/clients/rig/inputs/keeper.hpp"
#include "fieldloom/clients/rig/inputs/openers.hpp"
#include "fieldloom/clients/rig/node/node.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/net/address.hpp"
#include "fieldloom/net/client.hpp"

namespace fieldloom::clients::rig {
namespace {

using room::host_time_s;

constexpr double message_interval_s = 0.02;
constexpr double retry_interval_s = 0.25;

/// Says each thing once, until something else is to be said of that subject.
class News {
public:
    void say(std::size_t subject, core::Severity severity, const std::string& words) {
        if (subject >= said_.size()) said_.resize(subject + 1);
        if (std::exchange(said_[subject], words) != words) core::log(severity, words);
    }

private:
    std::vector<std::string> said_;
};

std::filesystem::path pairing_file() {
    return core::state_home() / "node/room";
}

std::string ask_for_address() {
    core::log(core::Severity::note, "paste the address that the room prints for a node, and press Enter");
    std::string line;
    std::getline(std::cin, line);
    return line;
}

/// The address holds the token, and other users of this machine can read a command line, so it is wiped from there.
std::string find_address(const std::vector<std::string>& arguments, std::span<char*> command_line) {
    for (char* word : command_line) {
        if (char* query = std::strstr(word, "token=")) std::fill_n(query, std::strlen(query), '*');
    }
    const auto given = arguments.empty() ? core::read_file(pairing_file()) : arguments.front();
    const std::string text = given && given != "-" ? *given : ask_for_address();
    const std::size_t start = std::min(text.find("https://"), text.size());
    std::string url = text.substr(start, text.find_first_of(" \t\r\n'\"", start) - start);
    if (net::query_value(url, "token").empty())
        throw core::BadInput("the address must be https://HOST:PORT/send?token=...&pin=...");
    return url;
}

void keep_pairing(const std::string& url) {
    const std::filesystem::path folder = pairing_file().parent_path();
    try {
        create_directories(folder);
        permissions(folder, std::filesystem::perms::owner_all);
        core::replace_file(pairing_file(), url + '\n');
    } catch (const std::exception& problem) {
        core::log(core::Severity::warning, fmt::format("the address cannot be kept for next time: {}", problem.what()));
    }
}

/// False if the room was not reached. Throws core::BadInput if trying again cannot help.
bool exchange(Node& node, net::Client& client, News& news) {
    const double sent_s = host_time_s();
    const net::Client::Answer answer = client.post(node.next_message());
    if (answer.wrong_key)
        throw core::BadInput(
            "the server at that address is not the room that 'pin=' names; 'fieldloom node -' asks for another");
    if (answer.status == 401)
        throw core::BadInput("the room refuses the token; 'fieldloom node -' asks for the address anew");
    if (answer.status == 400 || answer.status == 404) {
        throw core::BadInput(fmt::format("the room refuses what this node sends: {}",
                                         answer.status == 404 ? "the address is wrong" : core::printable(answer.body)));
    }
    if (answer.status != 200) {
        if (core::stop_requested()) return false;
        const std::string why = answer.status == 0 ? answer.body : fmt::format("status {}", answer.status);
        news.say(
            0, core::Severity::warning,
            fmt::format("the room cannot be reached ({}); trying again. If it has moved, run 'fieldloom node -'", why));
        return false;
    }
    const Reply reply = decode_reply(answer.body);
    node.take_reply(reply, host_time_s() - sent_s);
    news.say(0, core::Severity::note, "connected to the room");
    for (std::size_t at = 0; at < reply.verdicts.size(); ++at) {
        const Verdict& verdict = reply.verdicts[at];
        news.say(at + 1, verdict.admitted ? core::Severity::note : core::Severity::warning,
                 fmt::format("the room says of '{}': {}", verdict.source, verdict.words));
    }
    return true;
}

core::ExitCode run_node(int argc, char** argv) {
    room::Rig rig;
    std::string name = net::host_name();
    double seconds = std::numeric_limits<double>::infinity();
    const auto adding = [&](room::SourceKind kind) {
        return [&rig, kind](const core::OptionValue& value) {
            rig.sources.push_back({.name = fmt::format("{} {}", name_of(kind), rig.sources.size() + 1),
                                   .kind = kind,
                                   .device = value.text});
        };
    };
    const core::CommandLine line{
        .summary =
            "Send this machine's devices to a room. It asks for the room's address once, or again with - for ADDRESS.",
        .arguments = "[ADDRESS]",
        .fewest_arguments = 0,
        .most_arguments = 1,
        .options = {
            {"microphone", "DEVICE", "Send it, named as 'fieldloom devices' does; repeat for more (default: default)",
             adding(room::SourceKind::microphone)},
            {"loopback", "DEVICE", "Send what that loudspeaker plays", adding(room::SourceKind::loopback)},
            {"camera", "DEVICE", "Send that camera", adding(room::SourceKind::camera)},
            {"size", "WxH", "What to ask of cameras (default: 1280x720)",
             [&](const core::OptionValue& value) {
                 const auto size = value.size(16, 8192, 2);
                 rig.program.width = size.width;
                 rig.program.height = size.height;
             }},
            {"fps", "N", "What to ask of cameras (default: 30)",
             [&](const core::OptionValue& value) { rig.program.fps = value.number(1, 240); }},
            {"name", "NAME", "What the room calls this machine (default: its host name)",
             [&](const core::OptionValue& value) { name = value.text; }},
            {"seconds", "S", "Stop after that long",
             [&](const core::OptionValue& value) { seconds = value.number(0, 1e9); }}}};
    const auto arguments = core::parse_command_line(line, argc, argv);
    if (!arguments) return core::ExitCode::done;
    const std::string url = find_address(*arguments, {argv, argv + argc});
    if (rig.sources.empty()) adding(room::SourceKind::microphone)({.text = "default"});
    if (rig.sources.size() > most_sender_devices) {
        throw core::BadInput(fmt::format("a node sends at most {} devices", most_sender_devices));
    }

    core::catch_stop_signals();
    const auto is_over = [until_s = host_time_s() + seconds] {
        return core::stop_requested() || host_time_s() > until_s;
    };
    net::Client client(url, net::query_value(url, "pin"), core::stop_requested);
    Node node(core::printable(name), rig.sources);
    const auto cameras = open_cameras(rig, node);
    const auto sound_devices = open_sound_devices(rig, node, {});
    // A post may hang for seconds, and decoding takes its time; neither may keep the devices waiting.
    const std::jthread collector([&](const std::stop_token& stop) {
        while (rest(stop, 0.5)) node.collect();
    });
    const std::jthread listener([&](const std::stop_token& stop) {
        while (rest(stop, 1)) node.listen_for_calls();
    });

    News news;
    bool was_reached = false;
    while (!is_over()) {
        const double began_s = host_time_s();
        node.collect();
        const bool is_reached = exchange(node, client, news);
        if (is_reached && !std::exchange(was_reached, true)) keep_pairing(url);
        if (is_reached && node.has_packets()) continue;
        rest({}, began_s + (is_reached ? message_interval_s : retry_interval_s) - host_time_s());
    }
    if (!was_reached && !core::stop_requested()) throw core::Failure("the room was never reached");
    return core::ExitCode::done;
}

}  // namespace
}  // namespace fieldloom::clients::rig

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::rig::run_node(argc, argv); });
}
