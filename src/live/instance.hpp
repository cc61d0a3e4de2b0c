#pragma once

#include <filesystem>
#include <memory>

#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {

/// A loaded module whose contract is ours. Throws core::BadInput otherwise.
class Module {
public:
    explicit Module(const std::filesystem::path& path);
    ~Module();
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    const std::string& path() const { return path_; }
    const sdk::Entry& entry() const { return *entry_; }

private:
    std::string path_;
    void* handle_ = nullptr;
    const sdk::Entry* entry_ = nullptr;
};

/// What the host tells a client about one frame.
struct Cue {
    double step_s = 1.0 / 60;
    sdk::Pointer pointer;
};

/// A scene file to show, and the files that the host will write.
struct SceneRun {
    std::string file;
    std::vector<std::string> outputs;
};

/// A running client with documents of its own, so that one that fails has spoilt nobody else's.
/// Whatever the client gets wrong is thrown as core::BadInput.
class Instance {
public:
    /// No saved documents means a fresh state.
    Instance(std::unique_ptr<Module> module, const core::Value::Map& saved, sdk::Assets& assets,
             const SceneRun& scene = {});
    ~Instance();

    core::Documents& documents() { return documents_; }
    const sdk::Feed& feed() const { return feed_; }

    /// Has the client fill the frame for the clock's time, and advances the clock. The result lasts until the next
    /// call.
    const sdk::Turn& play(const Cue& cue, evidence::Frame& frame);
    /// The same, and insists that the frame is valid: no claim rejected, no resource malformed, and finite sound.
    const sdk::Turn& prove(const Cue& cue, evidence::Frame& frame);

private:
    std::unique_ptr<Module> module_;
    core::Documents documents_;
    sdk::Feed feed_;
    void* client_ = nullptr;
    std::vector<float> sound_;
    std::optional<sdk::Turn> turn_;
};

}  // namespace fieldloom::live
