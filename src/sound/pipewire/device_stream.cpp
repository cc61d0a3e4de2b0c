// Streams on a device's own clock.
#include <fmt/core.h>
#include <pipewire/filter.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "fieldloom/core/error.hpp"
#include "fieldloom/sound/pipewire/connection.hpp"

namespace fieldloom::sound {
namespace {

constexpr int most_round_trips = 20;
constexpr int longest_cycle = 8192;

struct Link {
    pw_proxy* proxy = nullptr;
    spa_hook listener{};
    bool removed = false;
};

constexpr pw_proxy_events link_events{.version = PW_VERSION_PROXY_EVENTS,
                                      .removed = [](void* link) { static_cast<Link*>(link)->removed = true; }};

struct Filter final : DeviceStream {
    Filter(Connection& owner, Device wanted) : graph(owner), device(std::move(wanted)) {}

    ~Filter() override {
        const std::scoped_lock lock(graph);
        for (Link& link : links) {
            spa_hook_remove(&link.listener);
            pw_proxy_destroy(link.proxy);
        }
        if (filter != nullptr) pw_filter_destroy(filter);
    }

    bool is_linked() const override {
        const std::scoped_lock lock(graph);
        return std::ranges::none_of(links, &Link::removed);
    }

    bool follows_another_clock() const override { return is_following; }

    /// Makes a port for each of the device's, and links the two.
    void connect(const std::string& name, const std::vector<std::uint32_t>& theirs) {
        const auto node = graph.objects.find(device.node);
        if (node == graph.objects.end() || theirs.empty()) throw core::Failure("it has no such channel");
        muted = node->second.muted;
        can_drive = node->second.text(PW_KEY_NODE_DRIVER) == "true";
        filter = pw_filter_new(
            graph.core, name.c_str(),
            pw_properties_new(PW_KEY_NODE_NAME, name.c_str(), PW_KEY_MEDIA_TYPE, "Audio", PW_KEY_MEDIA_CATEGORY,
                              player ? "Playback" : "Capture", PW_KEY_NODE_LATENCY, wanted_cycle, nullptr));
        pw_filter_add_listener(filter, &listener, &events, this);
        for (std::size_t channel = 0; channel < theirs.size(); ++channel) {
            ports.push_back(pw_filter_add_port(
                filter, player ? PW_DIRECTION_OUTPUT : PW_DIRECTION_INPUT, PW_FILTER_PORT_FLAG_MAP_BUFFERS, 1,
                pw_properties_new(PW_KEY_FORMAT_DSP, "32 bit float mono audio", PW_KEY_PORT_NAME,
                                  fmt::format("channel_{}", channel + 1).c_str(), nullptr),
                nullptr, 0));
        }
        interleaved.resize(longest_cycle * ports.size());
        pw_filter_connect(filter, PW_FILTER_FLAG_RT_PROCESS, nullptr, 0);

        std::vector<std::uint32_t> ours;
        for (int trip = 0; ours.size() < theirs.size(); ++trip) {
            if (trip == most_round_trips) throw core::Failure("PipeWire refuses a stream");
            graph.catch_up();
            ours = graph.ports_of(pw_filter_get_node_id(filter), player != nullptr);
        }
        for (std::size_t at = 0; at < theirs.size(); ++at) {
            player ? link(ours[at], theirs[at]) : link(theirs[at], ours[at]);
        }
    }

    void link(std::uint32_t from, std::uint32_t to) {
        pw_properties* ends = pw_properties_new(PW_KEY_LINK_OUTPUT_PORT, std::to_string(from).c_str(),
                                                PW_KEY_LINK_INPUT_PORT, std::to_string(to).c_str(), nullptr);
        auto* proxy = static_cast<pw_proxy*>(
            pw_core_create_object(graph.core, "link-factory", PW_TYPE_INTERFACE_Link, PW_VERSION_LINK, &ends->dict, 0));
        pw_properties_free(ends);
        if (proxy == nullptr) throw core::Failure("PipeWire refuses a link");
        Link& made = links.emplace_back(Link{.proxy = proxy});
        pw_proxy_add_listener(proxy, &made.listener, &link_events, &made);
    }

    static void process(void* opaque, spa_io_position* position) {
        auto& self = *static_cast<Filter*>(opaque);
        if (position == nullptr) return;
        const spa_io_clock clock = position->clock;
        if (clock.rate.denom == 0 || clock.duration == 0 || clock.duration > longest_cycle) return;
        Cycle cycle{.sample_rate = static_cast<int>(clock.rate.denom),
                    .frames = static_cast<int>(clock.duration),
                    .time_s = static_cast<double>(clock.nsec) * 1e-9,
                    .muted = !self.device.is_sink && *self.muted};
        cycle.count = self.counter.count(
            {clock.id, cycle.sample_rate, static_cast<std::int64_t>(clock.position), cycle.frames, cycle.time_s});
        self.is_following = self.can_drive && clock.id != self.device.node;
        // A card tells how much waits in its buffer. What a sink plays is stamped as it enters the graph.
        const double buffered_s = static_cast<double>(std::abs(clock.delay)) / cycle.sample_rate;
        if (self.player) {
            cycle.time_s += buffered_s;
            auto* samples = static_cast<float*>(pw_filter_get_dsp_buffer(self.ports[0], cycle.frames));
            if (samples != nullptr) self.player(cycle, {samples, clock.duration});
        } else if (self.gather(cycle.frames) && !cycle.count.doubtful && position->clock.position == clock.position) {
            if (!self.device.is_sink) cycle.time_s -= buffered_s;
            self.recorder(cycle, std::span(self.interleaved).first(cycle.frames * self.ports.size()));
        }
    }

    /// False if a channel brought nothing.
    bool gather(int frames) {
        bool whole = true;
        for (std::size_t channel = 0; channel < ports.size(); ++channel) {
            const auto* samples = static_cast<const float*>(pw_filter_get_dsp_buffer(ports[channel], frames));
            whole = whole && samples != nullptr;
            for (int at = 0; whole && at < frames; ++at) interleaved[at * ports.size() + channel] = samples[at];
        }
        return whole;
    }

    static constexpr pw_filter_events events{.version = PW_VERSION_FILTER_EVENTS, .process = process};

    Connection& graph;
    Device device;
    Graph::Recorder recorder;
    Graph::Player player;
    std::shared_ptr<const std::atomic<bool>> muted;
    bool can_drive = false;
    std::atomic<bool> is_following = false;
    pw_filter* filter = nullptr;
    spa_hook listener{};
    std::vector<void*> ports;
    std::list<Link> links;
    CycleCounter counter;
    std::vector<float> interleaved;
};

}  // namespace

std::unique_ptr<DeviceStream> Connection::record(const Device& device, const std::string& name, Recorder recorder) {
    auto filter = std::make_unique<Filter>(*this, device);
    filter->recorder = std::move(recorder);
    const std::scoped_lock lock(*this);
    filter->connect(name, ports_of(device.node, true));
    return filter;
}

std::unique_ptr<DeviceStream> Connection::play(const Device& device, const std::string& name, int channel,
                                               Player player) {
    auto filter = std::make_unique<Filter>(*this, device);
    filter->player = std::move(player);
    const std::scoped_lock lock(*this);
    const std::vector<std::uint32_t> inputs = ports_of(device.node, false);
    filter->connect(name, channel < std::ssize(inputs) ? std::vector{inputs[channel]} : std::vector<std::uint32_t>());
    return filter;
}

}  // namespace fieldloom::sound
