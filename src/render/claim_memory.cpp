#include "fieldloom/render/claim_memory.hpp"

#include <glm/matrix.hpp>
#include <utility>

namespace fieldloom::render {
namespace {

/// Two bits, where counting up through the lanes may carry into the next.
std::uint32_t claim_bit(std::uint32_t field) {
    constexpr std::uint32_t most_lanes = 1U << 16U;
    return 1U << (field >> 24U & 15U) | 1U << ((field + most_lanes) >> 24U & 15U);
}

}  // namespace

Motion ClaimMemory::note(std::uint32_t field, const State& state, bool changes_by_itself) {
    const auto [entry, is_new] = records_.try_emplace(field, Record{state});
    Record& record = entry->second;
    const State before = std::exchange(record.state, state);
    record.noted_in = frame_;
    // A version that goes back wraps round to a huge gain.
    const std::uint64_t gained = state.newest - before.newest;
    const bool is_revised = changes_by_itself || state.look != before.look;
    const bool was_revised = record.revised_in + 1 == frame_;
    if (is_revised) record.revised_in = frame_;
    if (is_new || gained >= state.ages || (is_revised && !was_revised)) changes_.replaced |= claim_bit(field);
    if (is_revised) changes_.revised |= claim_bit(field);
    if (gained == 0 && state.to_world == before.to_world && !changes_by_itself) return {};

    changes_.moved |= claim_bit(field);
    const float scroll = gained < state.ages ? static_cast<float>(gained) / static_cast<float>(state.ages) : 0;
    return {before.to_world * glm::inverse(state.to_world), scroll * glm::vec3(before.to_world[2])};
}

Changes ClaimMemory::end_frame() {
    std::erase_if(records_, [&](const auto& entry) {
        const bool is_gone = entry.second.noted_in != frame_;
        if (is_gone) changes_.replaced |= claim_bit(entry.first);
        return is_gone;
    });
    ++frame_;
    return std::exchange(changes_, {});
}

}  // namespace fieldloom::render
