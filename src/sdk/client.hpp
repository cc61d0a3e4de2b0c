#pragma once

// The contract between the host and a client module. A client is any class with
//
//     explicit Client(sdk::Setup& setup);
//     void frame(sdk::Turn& turn);
//
// named once by FIELDLOOM_CLIENT(Client). Both run on the frame thread, and either may throw. The object dies at
// each reload, so whatever should last belongs in the documents.

#include <exception>
#include <functional>
#include <glm/vec2.hpp>
#include <span>
#include <string>

#include "fieldloom/core/documents.hpp"
#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/plan.hpp"

namespace fieldloom::sdk {

/// Rises whenever a type here, or one that they hold, changes its layout or its meaning.
constexpr int contract_version = 1;

constexpr int sample_rate = 48000;

class Assets {
public:
    /// A PNG file under the client's folder, as a resource whose key is the path. It is read once and lasts as long
    /// as the host. Throws if it cannot be read.
    virtual evidence::Resource texture(std::string_view path) = 0;

protected:
    ~Assets() = default;
};

/// Takes a peer's bytes for a resource, between frames. It must not throw: it returns why it refuses them, or nothing.
using Feed = std::function<std::string(evidence::Key resource, std::uint64_t offset, std::span<const std::byte> bytes)>;

struct Setup {
    core::Documents& documents;  ///< Declare your types here.
    Assets& assets;
    bool fresh = false;           ///< No state was saved: the time to make first documents and to place the camera.
    Feed feed;                    ///< Set this to accept the link's `feed` requests.
    std::string_view scene_file;  ///< For the built-in client that shows one,
    std::span<const std::string> outputs;  ///< which must not depend on these files that the host will write.
};

struct Pointer {
    glm::vec2 position{0.5F};  ///< From 0 to 1, right and down.
    bool down = false;         ///< The left button.
    std::string_view pointed;  ///< The document of the handle under the pointer,
    std::string_view held;     ///< and of the one being dragged.
};

/// Makes a claim a control. Pointing at it shows the document's `label`, a click opens a panel with a slider for
/// each of its numbers that has a range, and a drag moves its `position`.
struct Handle {
    evidence::Key claim;
    std::string_view document;
};

/// One frame's work. Text and payloads that the client puts in it must last until its next turn.
struct Turn {
    core::Documents& documents;
    evidence::Frame& frame;   ///< Empty but for `time_s`, the world's time. Y is up.
    double step_s = 0;        ///< Until the next frame.
    evidence::Camera camera;  ///< The user's. The picture is taken with whatever the client leaves here.
    Pointer pointer;
    /// Silence to add to: left and right by turns, from `first_sample / sample_rate` seconds until the next frame.
    std::span<float> sound;
    std::int64_t first_sample = 0;
    std::vector<Handle> handles;
    float glow = 0;  ///< How much of the scene's light is added again as bloom.
    glm::vec3 background{0};
    evidence::Budget budget;
    std::string_view problem;  ///< Shown in the window and the telemetry.
};

inline glm::vec3 to_vector(const core::Value& list) {
    return {list.item(0).number(), list.item(1).number(), list.item(2).number()};
}

inline core::Value to_value(glm::vec3 vector) {
    return core::Value::List{vector.x, vector.y, vector.z};
}

/// Catches a module built from other headers of the same version.
constexpr std::size_t layout_of_contract() {
    std::size_t hash = 0;
    for (const std::size_t size : {sizeof(Turn), sizeof(Setup), sizeof(core::Schema), sizeof(core::Field),
                                   sizeof(evidence::Frame), sizeof(evidence::Claim), sizeof(evidence::Resource)}) {
        hash = hash * 1031 + size;
    }
    return hash;
}

/// What a module exports. No exception leaves these functions: they fill `error` instead.
struct Entry {
    std::size_t layout;
    const char* root;
    void* (*start)(Setup& setup, std::string& error) noexcept;
    void (*frame)(void* client, Turn& turn, std::string& error) noexcept;
    void (*stop)(void* client) noexcept;
};

constexpr std::string_view threw = "threw: ";

template <class Work>
void guard(std::string& error, const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception& problem) {
        error.assign(threw).append(problem.what());
    } catch (...) {
        error = "threw something that is no std::exception";
    }
}

template <class Client>
constexpr Entry entry_of(const char* root) {
    return {layout_of_contract(), root,
            [](Setup& setup, std::string& error) noexcept {
                void* client = nullptr;
                guard(error, [&] { client = new Client(setup); });  // NOLINT(bugprone-unhandled-exception-at-new)
                return client;
            },
            [](void* client, Turn& turn, std::string& error) noexcept {
                guard(error, [&] { static_cast<Client*>(client)->frame(turn); });
            },
            [](void* client) noexcept { delete static_cast<Client*>(client); }};
}

}  // namespace fieldloom::sdk

#define FIELDLOOM_CLIENT(Client)                                                                                       \
    extern "C" [[gnu::visibility("default")]] const int fieldloom_contract_version = fieldloom::sdk::contract_version; \
    extern "C" [[gnu::visibility("default")]] const fieldloom::sdk::Entry fieldloom_client =                           \
        fieldloom::sdk::entry_of<Client>(FIELDLOOM_CLIENT_ROOT);
