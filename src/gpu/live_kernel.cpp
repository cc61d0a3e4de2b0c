#include "fieldloom/gpu/live_kernel.hpp"

#include <deque>
#include <utility>

#include "fieldloom/core/error.hpp"

namespace fieldloom::gpu {
namespace {

// Looking at a handful of paths costs little, and unlike inotify it follows renames, links and shared folders.
constexpr std::chrono::milliseconds look_interval{25};

/// lavapipe makes machine code only at a kernel's first dispatch, on its one queue, and for the very kinds of thing
/// that are bound. A dispatch on a second device leaves that code in the driver's disk cache, so that no frame waits.
void rehearse(const KernelSetup& setup, std::vector<BindingSetup> bound) {
    Device stand_in;
    std::deque<Buffer> buffers;
    std::deque<Image> images;
    std::vector<Binding> bindings;
    for (BindingSetup& each : bound) {
        std::visit(
            [](auto& like) {
                if (like.sharing) like.sharing = Sharing{};
            },
            each);
        if (const auto* buffer = std::get_if<BufferSetup>(&each)) {
            bindings.emplace_back(buffers.emplace_back(stand_in.create_buffer(*buffer)));
        } else {
            bindings.emplace_back(images.emplace_back(stand_in.create_image(std::get<ImageSetup>(each))));
        }
    }
    stand_in.dispatch_nothing(stand_in.create_kernel(setup), bindings);
    stand_in.run();
}

}  // namespace

LiveKernel::LiveKernel(Device& device, ShaderSource source, KernelSetup setup, Listener listener)
    : device_(device),
      source_(std::move(source)),
      setup_(std::move(setup)),
      listener_(std::move(listener)),
      thread_([this](const std::stop_token& stop) { follow(stop); }) {}

Kernel LiveKernel::current() {
    const std::scoped_lock lock(mutex_);
    return kernel_;
}

void LiveKernel::wait_for_first() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return tried_; });
}

bool LiveKernel::retire() {
    const std::scoped_lock lock(mutex_);
    thread_.request_stop();
    return ended_;
}

LiveKernel::Files LiveKernel::compile(const std::stop_token& stop) {
    Compilation compilation = compile_shader(source_);
    if (!compilation.spirv.empty()) {
        try {
            const KernelSetup setup{compilation.spirv, setup_.slots, setup_.group};
            Kernel kernel = device_.compile_kernel(setup);
            if (const Kernel before = current(); before && device_.is_software()) {
                if (auto bound = Device::last_bound(before); !bound.empty()) rehearse(setup, std::move(bound));
            }
            const std::scoped_lock lock(mutex_);
            kernel_.swap(kernel);
        } catch (const core::Failure& problem) {
            compilation.errors = problem.what();
        }
    }
    const std::scoped_lock lock(mutex_);
    if (!stop.stop_requested()) listener_(compilation.errors);
    tried_ = true;
    changed_.notify_all();
    return std::move(compilation.files);
}

void LiveKernel::follow(const std::stop_token& stop) {
    Files compiled = compile(stop);
    Files seen = compiled;
    while (!stop.stop_requested()) {
        std::this_thread::sleep_for(look_interval);
        bool settled = true;
        for (auto& [path, stamp] : seen) {
            const core::FileStamp now = core::stamp_of(path);
            if (std::exchange(stamp, now) != now) settled = false;
        }
        if (settled && seen != compiled) seen = compiled = compile(stop);
    }
    ended_ = true;
}

}  // namespace fieldloom::gpu
