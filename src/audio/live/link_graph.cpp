#include "fieldloom/audio/live/link_graph.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace fieldloom::audio {
namespace {

constexpr double spare_link_s = 60;
constexpr double same_jump_s = 0.3e-3;

double digital_silence_s(const RecentSound& sound, double from_s) {
    constexpr double step_s = 0.01;
    double silence_s = 0;
    for (int i = 0; from_s + i * step_s < sound.end_s() - 0.05; ++i) {
        silence_s += sound.is_audible(from_s + i * step_s, 1.5 * step_s) ? 0 : step_s;
    }
    return silence_s;
}

}  // namespace

void LinkGraph::add_source(const TimedSource& setup, RecentSound& sound) {
    sources.push_back({setup, &sound, SourceClock(setup.reference), groups_++});
}

bool LinkGraph::has_links(std::size_t source) const {
    return std::ranges::any_of(edges_, [&](const Edge& edge) { return edge.a == source || edge.b == source; });
}

bool LinkGraph::is_present(std::size_t source) const {
    const LiveSource& it = sources[source];
    return it.heard_s && now_s_ - *it.heard_s < (it.setup.stamps == Stamps::network ? 2 : 0.7);
}

LiveLink* LinkGraph::call_link(std::size_t source) const {
    LiveLink* newest = nullptr;
    for (const Edge& edge : edges_) {
        if (edge.a == source && edge.link->call_path() != nullptr) newest = edge.link.get();
    }
    return newest;
}

Lock LinkGraph::believed(std::size_t a, std::size_t b) const {
    return chained(sources[a].clock.line(), reversed(sources[b].clock.line()));
}

bool LinkGraph::is_fresh(const Edge& edge) const {
    return edge.link->is_fresh() && is_present(edge.a) && is_present(edge.b);
}

void LinkGraph::break_at(std::size_t source, double track_s, bool new_rate, const LiveLink* witness) {
    LiveSource& it = sources[source];
    ++it.timing.segment;
    it.timing.segment_start_s = track_s - it.sound->shift_s();
    it.clock.shake();
    it.searches = 0;
    for (Edge& edge : edges_) {
        if ((edge.a == source || edge.b == source) && edge.link.get() != witness) edge.link->doubt(new_rate);
    }
}

void LinkGraph::advance(double now_s, bool calls_come_first) {
    now_s_ = now_s;
    step_links();
    drop_links();
    place();
    if (search(calls_come_first)) place();
}

// A jump says that one of the two lost time or that the other gained it. Loss is likelier, unless the timestamps
// of the loser would have shown it, or the other was padded or came over a network. Where a room has no echoes, a
// change of talker looks just the same, but for coming back.
std::optional<std::size_t> LinkGraph::blame(Edge& edge, const Lock& jump) const {
    const auto [loser, gainer] = jump.lag_s < 0 ? std::pair{edge.b, edge.a} : std::pair{edge.a, edge.b};
    const Stamps lost = sources[loser].setup.stamps;
    const Stamps gained = sources[gainer].setup.stamps;

    const double size_s = std::abs(jump.lag_s);
    if (size_s < longest_path_change_s) {
        if (std::abs(size_s - edge.between_talkers_s) < same_jump_s) return std::nullopt;
        if (std::abs(jump.lag_s + edge.last_jump_s) < same_jump_s) {
            edge.between_talkers_s = size_s;
            return edge.last_culprit;
        }
    }
    if (now_s_ - sources[loser].rebased_s < 5) return loser;
    // A latency has changed, and the source nearer to the reference stays.
    if (lost == Stamps::driver && gained == Stamps::driver)
        return sources[gainer].timing.partner == loser ? gainer : loser;
    const RecentSound& gainers = *sources[gainer].sound;
    const double since_s = gainer == edge.a ? jump.a_s : believed(edge.a, edge.b).at(jump.a_s).b_s();
    const bool padded = (gained == Stamps::network && lost != Stamps::network) ||
                        std::abs(digital_silence_s(gainers, since_s - hop_s) - size_s) < size_s / 2;
    return lost == Stamps::driver || padded ? gainer : loser;
}

void LinkGraph::step_links() {
    for (Edge& edge : edges_) {
        const Lock clock = believed(edge.a, edge.b);
        const std::optional<Lock> jump = edge.link->advance(clock);
        if (!jump) continue;
        const auto culprit = blame(edge, *jump);
        if (!culprit) {
            edge.link->ignore_jump(jump->lag_s);
            continue;
        }
        edge.last_jump_s = jump->lag_s;
        edge.last_culprit = *culprit;
        break_at(*culprit, culprit == edge.a ? jump->a_s : clock.at(jump->a_s).b_s(), false, edge.link.get());
        place();
    }
}

void LinkGraph::drop_links() {
    const auto is_spare = [&](const Edge& edge) {
        return edge.link->call_path() == nullptr && !edge.in_tree && is_fresh(edge) &&
               now_s_ - edge.used_s > spare_link_s;
    };
    const auto useless =
        std::ranges::find_if(edges_, [&](const Edge& edge) { return edge.link->was_chance() || is_spare(edge); });
    if (useless == edges_.end()) return;
    const std::array ends{useless->a, useless->b};
    edges_.erase(useless);
    for (const std::size_t end : ends) {
        if (has_links(end) || sources[end].setup.reference) continue;
        sources[end].clock.release();
        sources[end].group = groups_++;
    }
}

void LinkGraph::place() {
    order_.clear();
    std::optional<std::size_t> room_group;
    for (std::size_t i = 0; i < sources.size(); ++i) {
        sources[i].reached = false;
        if (sources[i].heard_s) order_.push_back(i);
        if (sources[i].setup.reference) room_group = sources[i].group;
    }
    for (Edge& edge : edges_) edge.in_tree = false;
    std::ranges::sort(order_, {}, [&](std::size_t i) {
        const LiveSource& it = sources[i];
        return std::tuple{it.group != room_group, it.clock.is_shaken(), !it.setup.reference, it.clock.sigma_s(), i};
    });
    for (const std::size_t root : order_) {
        LiveSource& it = sources[root];
        if (it.reached) continue;
        const auto is_surer = [&](const LiveSource& other) { return other.group == it.group && other.reached; };
        if (std::ranges::none_of(sources, is_surer)) it.clock.settle();
        it.clock.stand_alone();
        const bool in_room = it.group == room_group && !it.clock.is_shaken();
        it.timing.hold = !in_room ? Hold::timestamps : it.setup.reference ? Hold::reference : Hold::coasting;
        it.timing.partner.reset();
        grow_tree(root, !room_group || it.timing.hold == Hold::reference);
    }
    for (Edge& edge : edges_) {
        if (!edge.in_tree && is_fresh(edge)) edge.link->agree_with(believed(edge.a, edge.b));
    }
}

void LinkGraph::grow_tree(std::size_t root, bool from_the_clock) {
    sources[root].reached = true;

    const auto leads_on = [&](const Edge& edge) {
        return sources[edge.a].reached != sources[edge.b].reached && is_fresh(edge);
    };
    for (auto edge = std::ranges::find_if(edges_, leads_on); edge != edges_.end();
         edge = std::ranges::find_if(edges_, leads_on)) {
        const bool b_follows = sources[edge->a].reached;
        const std::size_t parent = b_follows ? edge->a : edge->b;
        LiveSource& child = sources[b_follows ? edge->b : edge->a];
        const double a_s = sources[edge->a].clock.prior().a_s;
        const Lock lock = edge->link->clock(a_s);
        constexpr double horizon_s = 10;
        child.clock.follow(sources[parent].clock, b_follows ? reversed(lock) : lock, edge->link->sigma_s(a_s),
                           edge->link->clock_sigma_s(a_s + horizon_s) / horizon_s);
        child.group = sources[parent].group;
        child.reached = edge->in_tree = true;
        edge->used_s = now_s_;
        child.timing.partner = parent;
        const Hold heard = edge->link->call_path() != nullptr ? Hold::calls : Hold::sound;
        child.timing.hold = from_the_clock ? heard : sources[root].timing.hold;
    }
}

}  // namespace fieldloom::audio
