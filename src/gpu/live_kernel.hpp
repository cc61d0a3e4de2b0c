#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "fieldloom/gpu/device.hpp"
#include "fieldloom/gpu/shader_compiler.hpp"

namespace fieldloom::gpu {

/// A kernel that follows its source files. A thread of its own compiles them whenever one has changed and settled.
class LiveKernel {
public:
    /// Called on that thread after each compilation, with nothing if it succeeded.
    using Listener = std::function<void(const std::string& errors)>;

    /// `setup` needs no SPIR-V.
    LiveKernel(Device& device, ShaderSource source, KernelSetup setup, Listener listener);

    /// The last that compiled, or null if none has. It never waits for the compiler.
    Kernel current();
    /// Until the first compilation has ended, well or badly.
    void wait_for_first();
    /// Silences the listener and lets the thread end. True once it has, when the destructor will not wait either.
    bool retire();

private:
    using Files = decltype(Compilation::files);

    void follow(const std::stop_token& stop);
    Files compile(const std::stop_token& stop);

    Device& device_;
    ShaderSource source_;
    KernelSetup setup_;
    Listener listener_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    Kernel kernel_;
    bool tried_ = false;
    std::atomic<bool> ended_ = false;
    std::jthread thread_;
};

}  // namespace fieldloom::gpu
