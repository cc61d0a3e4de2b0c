// The room's server: the dashboard, the phone page, and where nodes and phones send.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "fieldloom/clients/rig/inputs/openers.hpp"
#include "fieldloom/clients/rig/remote/senders.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/net/address.hpp"
#include "fieldloom/net/qr_code.hpp"
#include "fieldloom/net/server.hpp"

namespace fieldloom::clients::rig {
namespace {

using core::Value;

constexpr std::size_t most_connections = 256;
constexpr std::size_t longest_backlog = 65536;
constexpr std::size_t gaps_shown = 30;
constexpr double status_life_s = 0.1;

/// By the path that serves each. Every address in them needs the token, which replaces "TOKEN".
std::map<std::string, net::Response, std::less<>> read_pages(const std::string& token) {
    const std::map<std::string, std::string_view> types{{".html", "text/html; charset=utf-8"},
                                                        {".css", "text/css; charset=utf-8"},
                                                        {".js", "text/javascript; charset=utf-8"}};
    std::map<std::string, net::Response, std::less<>> pages;
    for (const auto& file : std::filesystem::directory_iterator(core::program_prefix() / "share/fieldloom/web")) {
        const auto type = types.find(file.path().extension());
        if (type == types.end()) continue;
        std::string text = core::read_file(file.path()).value_or("");
        constexpr std::string_view mark = "?token=TOKEN";
        for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
            text.replace(at, mark.size(), "?token=" + token);
        }
        const auto name = type->first == ".html" ? file.path().stem() : file.path().filename();
        pages[name == "dashboard" ? "/" : "/" + name.string()] = {.type = type->second, .body = std::move(text)};
    }
    return pages;
}

Value value_of(const room::SourceStatus& source) {
    Value::List gaps;
    for (const room::Gap& gap : std::span(source.gaps).last(std::min(source.gaps.size(), gaps_shown))) {
        gaps.emplace_back(
            Value::Map{{"start_s", gap.start_s}, {"seconds", gap.seconds}, {"cause", name_of(gap.cause)}});
    }
    return Value::Map{{"name", source.name},
                      {"kind", name_of(source.kind)},
                      {"connected", source.connected},
                      {"path", source.path},
                      {"sample_rate", source.sample_rate},
                      {"channels", source.channels},
                      {"level_db", source.level_db},
                      {"hold", name_of(source.hold)},
                      {"uncertainty_s", source.uncertainty_s},
                      {"drift_ppm", source.drift_ppm},
                      {"latency_s", source.latency_s},
                      {"late_blocks", source.late_blocks},
                      {"repeated_blocks", source.repeated_blocks},
                      {"reordered_blocks", source.reordered_blocks},
                      {"in_gap", source.in_gap},
                      {"gap_count", source.gap_count},
                      {"gap_s", source.gap_s},
                      {"gaps", std::move(gaps)},
                      {"width", source.width},
                      {"height", source.height},
                      {"pictures", source.pictures}};
}

Value phones_of(const room::Rig& rig) {
    Value::List phones;
    for (const room::RigSource& source : rig.sources) {
        if (source.kind != room::SourceKind::phone) continue;
        phones.emplace_back(Value::Map{{"name", source.name},
                                       {"camera", source.camera},
                                       {"width", source.width > 0 ? source.width : rig.program.width},
                                       {"height", source.width > 0 ? source.height : rig.program.height},
                                       {"fps", source.fps > 0 ? source.fps : rig.program.fps}});
    }
    return phones;
}

class RoomServer : public room::Input {
public:
    RoomServer(const room::Rig& rig, room::Intake& intake, StatusSource status, const net::Identity& identity)
        : status_source_(std::move(status)),
          pages_(read_pages(identity.token)),
          senders_(rig, intake),
          server_(setup_for(rig.server, identity)) {
        const std::vector<std::string> addresses = net::reachable_addresses(rig.server.listen);
        const auto url = [&](std::string_view scheme, const std::string& host, std::string_view path) {
            return fmt::format("{}://{}/{}?token={}", scheme, net::authority(host, server_.port()), path,
                               identity.token);
        };
        const std::string phone_url = url("https", addresses.front(), "phone");
        const std::string node_url = url("https", addresses.front(), "send") + "&pin=" + identity.pin;
        const bool is_private = net::is_loopback(rig.server.listen);
        const std::string here = addresses.front() == rig.server.listen ? rig.server.listen : "127.0.0.1";
        pages_["/qr.svg"] = {.type = "image/svg+xml", .body = net::qr_code_svg(phone_url)};
        facts_ = Value::Map{{"format", 1},
                            {"rig", rig.path.filename().string()},
                            {"phones", phones_of(rig)},
                            {"phone_url", phone_url},
                            {"node_url", node_url},
                            {"private", is_private}};

        note("the dashboard is at " + url(net::is_loopback(here) ? "http" : "https", here, ""));
        note("another machine runs 'fieldloom node', and is given " + node_url);
        note("a phone joins at " + phone_url);
        for (const std::string& other : std::span(addresses).subspan(1)) note("this machine is also " + other);
        if (is_private) note(R"(only this machine can reach those; for others, set listen = "0.0.0.0" under [server])");
        if (isatty(STDERR_FILENO) != 0 && !facts_["phones"].list().empty()) {
            fmt::print(stderr, "{}\n", net::qr_code_for_terminal(phone_url));
        }
        server_.start();
    }

private:
    static void note(const std::string& words) { core::log(core::Severity::note, words); }

    net::ServerSetup setup_for(const room::RigServer& where, const net::Identity& identity) {
        return {.address = where.listen,
                .port = static_cast<std::uint16_t>(where.port),
                .token = identity.token,
                .identity = identity,
                .longest_message = longest_message,
                .most_connections = most_connections,
                .on_open = [](net::Peer) {},
                .on_message = [this](net::Peer peer, std::string_view bytes) { answer(peer, bytes); },
                .on_close = [](net::Peer) {},
                .on_tick = [this] { senders_.tick(room::host_time_s()); },
                .on_request = [this](const net::Request& request) { return answer(request); }};
    }

    const room::Status& status() {
        if (const double now_s = room::host_time_s(); status_source_ && now_s - status_s_ > status_life_s) {
            status_ = status_source_();
            status_s_ = now_s;
        }
        return status_;
    }

    net::Response hear(std::string_view bytes) {
        const double arrival_s = room::host_time_s();
        try {
            return {.type = "application/octet-stream",
                    .body = encode(senders_.hear(decode_message(bytes), arrival_s, status()))};
        } catch (const std::exception& problem) {
            return {.status = 400, .body = problem.what()};
        }
    }

    void answer(net::Peer peer, std::string_view bytes) {
        net::Response response = hear(bytes);
        if (response.status != 200 || server_.backlog(peer) > longest_backlog) {
            return server_.dismiss(peer, std::move(response.body));
        }
        server_.send(peer, std::move(response.body));
    }

    net::Response answer(const net::Request& request) {
        if (request.is_post) return request.path == "/send" ? hear(request.body) : net::Response{.status = 404};
        if (request.path == "/status") return {.type = "application/json", .body = core::to_json(report())};
        const auto page = pages_.find(request.path);
        return page != pages_.end() ? page->second : net::Response{.status = 404};
    }

    Value report() {
        const room::Status& now = status();
        Value::List sources;
        sources.reserve(now.sources.size());
        for (const room::SourceStatus& source : now.sources) {
            sources.emplace_back(value_of(source)).set("call_reports", senders_.call_reports(source.name));
        }
        Value all = facts_;
        all.set("room_time_s", now.room_time_s);
        all.set("delay_s", now.delay_s);
        all.set("audio_load", now.audio_load);
        all.set("mode", name_of(now.mode));
        all.set("calling", now.calling);
        all.set("sources", std::move(sources));
        return all;
    }

    StatusSource status_source_;
    room::Status status_;
    double status_s_ = 0;
    Value facts_;
    std::map<std::string, net::Response, std::less<>> pages_;
    Senders senders_;
    net::Server server_;
};

}  // namespace

std::unique_ptr<room::Input> open_server(const room::Rig& rig, room::Intake& intake, const StatusSource& status) {
    if (!rig.server.enabled) return nullptr;
    return std::make_unique<RoomServer>(rig, intake, status, net::load_identity(core::state_home() / "server"));
}

}  // namespace fieldloom::clients::rig
