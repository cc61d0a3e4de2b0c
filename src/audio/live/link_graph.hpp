#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/audio/live/live_link.hpp"
#include "fieldloom/audio/live/source_clock.hpp"
#include "fieldloom/audio/live/timekeeper.hpp"

namespace fieldloom::audio {

/// One source, as the graph knows it.
struct LiveSource {
    TimedSource setup;
    RecentSound* sound = nullptr;
    SourceClock clock;
    std::size_t group = 0;          ///< Sources that sound has ever aligned with each other share one.
    std::optional<double> heard_s;  ///< The room time at which its latest block came.
    std::optional<HeardCall> report;
    double rebased_s = -1e9;
    SourceTiming timing;

    double next_search_s = -1e9;
    int searches = 0;  ///< Since it last had all the links that it needs.
    bool reached = false;
};

/// The links between live sources, and the places that they give them. Each source hangs on the surest source that
/// fresh links reach, by the oldest links. A newer link takes its constant from the older ones, so that falling back
/// on it moves nothing.
class LinkGraph {
public:
    explicit LinkGraph(std::uint32_t call_key) : call_key_(call_key) {}

    std::vector<LiveSource> sources;

    void add_source(const TimedSource& setup, RecentSound& sound);
    /// The source has lost time or started anew at that time on its track. Its links are then in doubt, but for a
    /// `witness` that measured the loss.
    void break_at(std::size_t source, double track_s, bool new_rate, const LiveLink* witness = nullptr);
    /// Steps the links, looks for missing ones and places every source.
    void advance(double now_s, bool calls_come_first);

    bool has_links(std::size_t source) const;
    bool is_present(std::size_t source) const;
    /// The microphone's newest link to the loudspeaker, or null.
    LiveLink* call_link(std::size_t source) const;

private:
    struct Edge {
        std::size_t a = 0;
        std::size_t b = 0;
        std::unique_ptr<LiveLink> link;
        double used_s = 0;  ///< When it last placed a source.
        bool in_tree = false;
        double last_jump_s = 0;
        std::size_t last_culprit = 0;
        double between_talkers_s = 0;  ///< The size of a jump that has come back.
    };

    Lock believed(std::size_t a, std::size_t b) const;
    bool is_fresh(const Edge& edge) const;
    std::optional<std::size_t> blame(Edge& edge, const Lock& jump) const;
    void step_links();
    void drop_links();
    void place();
    void grow_tree(std::size_t root, bool from_the_clock);

    /// Returns whether it added a link.
    bool search(bool calls_come_first);
    bool search_calls(std::size_t source, std::size_t loudspeaker);
    bool search_pair(std::size_t partner, std::size_t source, bool anywhere);
    void add_link(std::size_t a, std::size_t b, std::size_t seeker, std::unique_ptr<LiveLink> link);

    std::uint32_t call_key_;
    std::vector<Edge> edges_;  ///< The oldest first.
    std::size_t groups_ = 0;
    std::vector<std::size_t> order_;  ///< The sources that have sent something, the surest first.
    double now_s_ = 0;
};

}  // namespace fieldloom::audio
