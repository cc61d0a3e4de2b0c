#pragma once

#include <cstdint>
#include <glm/mat4x4.hpp>
#include <unordered_map>

namespace fieldloom::render {

/// How the evidence differs from that of a view's last frame. Each claim has one of 16 bits, which it may share.
struct Changes {
    std::uint32_t replaced = 0;  ///< New, gone or suddenly different: no history that they touched may be used.
    std::uint32_t revised = 0;   ///< Different frame after frame.
    std::uint32_t moved = 0;
    float eye_travel = 0;
};

/// Where what a claim shows was in a view's last frame.
struct Motion {
    glm::mat4 to_previous{1};  ///< Of its box, from the world now to the world then.
    glm::vec3 scroll{0};       ///< To add for a rolling texture's samples, which were younger.
};

/// Remembers what a view drew, and so knows which of its history the present evidence still supports.
class ClaimMemory {
public:
    /// What a claim is in this frame.
    struct State {
        glm::mat4 to_world{1};
        std::uint64_t look = 0;    ///< A hash of all else that its light depends on.
        std::uint64_t newest = 0;  ///< Of a rolling texture, its version,
        std::uint32_t ages = 1;    ///< and its depth.
    };

    Motion note(std::uint32_t field, const State& state, bool changes_by_itself);
    /// Forgets the claims that were not noted since the last call.
    Changes end_frame();

private:
    struct Record {
        State state;
        std::uint64_t noted_in = 0;
        std::uint64_t revised_in = 0;
    };

    std::unordered_map<std::uint32_t, Record> records_;
    std::uint64_t frame_ = 2;
    Changes changes_;
};

}  // namespace fieldloom::render
