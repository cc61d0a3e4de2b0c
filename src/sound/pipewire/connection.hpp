#pragma once

#include <pipewire/pipewire.h>

#include <atomic>
#include <map>

#include "fieldloom/sound/graph.hpp"

namespace fieldloom::sound {

constexpr const char* virtual_source_key = "fieldloom.output";
constexpr const char* wanted_cycle = "256/48000";

/// It is a BasicLockable: hold it to touch any of its data, or to call PipeWire.
struct Connection final : Graph {
    /// A node, a card or the table of defaults, to whose events we listen.
    struct Object {
        ~Object();
        std::string text(const std::string& key) const;

        pw_proxy* proxy = nullptr;
        spa_hook listener{};
        std::map<std::string, std::string> properties;
        std::shared_ptr<std::atomic<bool>> muted = std::make_shared<std::atomic<bool>>();
    };

    struct Port {
        std::uint32_t node = 0;
        std::uint32_t index = 0;
        bool is_output = false;
    };

    ~Connection() override;
    /// It is no constructor, so that the destructor cleans up after a failure.
    void open();

    bool is_alive() const override { return alive; }
    std::vector<Device> devices() const override;
    std::unique_ptr<DeviceStream> record(const Device& device, const std::string& name, Recorder recorder) override;
    std::unique_ptr<DeviceStream> play(const Device& device, const std::string& name, int channel,
                                       Player player) override;
    std::unique_ptr<Stream> play_stereo(const std::string& name, int sample_rate, Filler filler) override;
    std::unique_ptr<Stream> offer(const std::string& name, const std::string& description, int channels,
                                  Filler filler) override;

    void lock() const { pw_thread_loop_lock(loop); }
    void unlock() const { pw_thread_loop_unlock(loop); }

    /// Waits until PipeWire has answered all that we asked. Throws core::Failure if it does not.
    void catch_up();
    /// Their ids, in the order of the channels.
    std::vector<std::uint32_t> ports_of(std::uint32_t node, bool outputs) const;

    pw_thread_loop* loop = nullptr;
    pw_context* context = nullptr;
    pw_core* core = nullptr;
    pw_registry* registry = nullptr;
    spa_hook core_listener{};
    spa_hook registry_listener{};
    std::map<std::uint32_t, Object> objects;
    std::map<std::uint32_t, Port> ports;
    int answered = -1;
    std::atomic<bool> alive = true;
};

}  // namespace fieldloom::sound
