#include "fieldloom/sound/device_stream.hpp"

#include <fmt/core.h>
#include <pipewire/filter.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "fieldloom/core/error.hpp"
#include "fieldloom/sound/graph_state.hpp"

namespace fieldloom::sound {
namespace {

constexpr int most_round_trips = 20;

struct Link {
    pw_proxy* proxy = nullptr;
    spa_hook listener{};
    bool removed = false;
};

constexpr pw_proxy_events link_events{.version = PW_VERSION_PROXY_EVENTS,
                                      .removed = [](void* link) { static_cast<Link*>(link)->removed = true; }};

}  // namespace

struct DeviceStream::State {
    State(Graph& owner, Device wanted) : graph(owner.state()), device(std::move(wanted)) {}

    ~State() {
        const std::scoped_lock lock(graph);
        for (Link& link : links) {
            spa_hook_remove(&link.listener);
            pw_proxy_destroy(link.proxy);
        }
        if (filter != nullptr) pw_filter_destroy(filter);
    }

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
        auto& state = *static_cast<State*>(opaque);
        if (position == nullptr) return;
        const spa_io_clock clock = position->clock;
        if (clock.rate.denom == 0 || clock.duration == 0 || clock.duration > longest_cycle) return;
        Cycle cycle{.sample_rate = static_cast<int>(clock.rate.denom),
                    .frames = static_cast<int>(clock.duration),
                    .time_s = static_cast<double>(clock.nsec) * 1e-9,
                    .muted = !state.device.is_sink && *state.muted};
        cycle.count = state.counter.count(
            {clock.id, cycle.sample_rate, static_cast<std::int64_t>(clock.position), cycle.frames, cycle.time_s});
        state.is_following = state.can_drive && clock.id != state.device.node;
        // A card tells how much waits in its buffer. What a sink plays is stamped as it enters the graph.
        const double buffered_s = static_cast<double>(std::abs(clock.delay)) / cycle.sample_rate;
        if (state.player) {
            cycle.time_s += buffered_s;
            auto* samples = static_cast<float*>(pw_filter_get_dsp_buffer(state.ports[0], cycle.frames));
            if (samples != nullptr) state.player(cycle, {samples, clock.duration});
        } else if (state.gather(cycle.frames) && !cycle.count.doubtful && position->clock.position == clock.position) {
            if (!state.device.is_sink) cycle.time_s -= buffered_s;
            state.recorder(cycle, std::span(state.interleaved).first(cycle.frames * state.ports.size()));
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

    Graph::State& graph;
    Device device;
    Recorder recorder;
    Player player;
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

DeviceStream::DeviceStream(Graph& graph, const Device& device, const std::string& name, Recorder recorder)
    : state_(std::make_unique<State>(graph, device)) {
    const std::scoped_lock lock(graph.state());
    state_->recorder = std::move(recorder);
    state_->connect(name, graph.state().ports_of(device.node, true));
}

DeviceStream::DeviceStream(Graph& graph, const Device& device, const std::string& name, int channel, Player player)
    : state_(std::make_unique<State>(graph, device)) {
    const std::scoped_lock lock(graph.state());
    state_->player = std::move(player);
    const std::vector<std::uint32_t> ports = graph.state().ports_of(device.node, false);
    state_->connect(name, channel < std::ssize(ports) ? std::vector{ports[channel]} : std::vector<std::uint32_t>());
}

DeviceStream::~DeviceStream() = default;

bool DeviceStream::is_linked() const {
    const std::scoped_lock lock(state_->graph);
    return std::ranges::none_of(state_->links, &Link::removed);
}

bool DeviceStream::follows_another_clock() const {
    return state_->is_following;
}

}  // namespace fieldloom::sound
