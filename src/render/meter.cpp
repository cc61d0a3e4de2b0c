#include "fieldloom/render/meter.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace fieldloom::render {

Meter::Meter(gpu::Device& device) : device_(device) {}

void Meter::begin_frame(std::size_t draws) {
    if (draws >= room_) {
        room_ = std::bit_ceil(draws + 1);
        counts_ = device_.create_buffer({.bytes = room_ * sizeof(std::uint32_t)});
        host_counts_ = device_.create_buffer({.bytes = room_ * sizeof(std::uint32_t), .host_readable = true});
    }
    device_.fill(counts_, 0);
    shares_.clear();
    last_mark_ = device_.mark();
}

Meter::Pass Meter::end_pass() {
    const std::uint32_t mark = device_.mark();
    return {std::exchange(last_mark_, mark), mark};
}

void Meter::end_draw(std::span<const evidence::Packet> packets) {
    const Pass pass = end_pass();
    for (const evidence::Packet& packet : packets) shares_.push_back({packet.claim, pass, packets.size()});
}

void Meter::end_resolve() {
    resolve_ = end_pass();
}

void Meter::end_post() {
    post_ = end_pass();
}

void Meter::end_frame() {
    device_.barrier();
    device_.copy(counts_, host_counts_);
    std::ranges::sort(shares_, {}, &Share::claim);
}

const Measurement& Meter::read() {
    measurement_.packet_ms.clear();
    for (const Share& share : shares_) {
        measurement_.packet_ms.push_back(ms_of(share.pass) / static_cast<double>(share.among));
    }
    measurement_.resolve_ms = ms_of(resolve_);
    measurement_.overhead_ms = ms_of(resolve_) + ms_of(post_);
    const auto* counts = reinterpret_cast<const std::uint32_t*>(gpu::Device::contents(host_counts_).data());
    measurement_.invalid_primitives = std::accumulate(counts, counts + room_, std::uint64_t{0});
    return measurement_;
}

}  // namespace fieldloom::render
