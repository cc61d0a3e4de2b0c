#include "fieldloom/host/publisher.hpp"

#include <fmt/core.h>

#include <cstring>

#include "fieldloom/bus/producer.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/gpu/identity.hpp"
#include "spirv/publish.h"

namespace fieldloom::host {
namespace {

/// As shaders/publish.comp declares it.
struct Source {
    bus::Size size;
    std::uint32_t stride = 0;
    std::uint32_t chroma_start = 0;
};

std::optional<bus::GpuIdentity> identity_of(const gpu::Device& device) {
    const std::optional<gpu::Identity> identity = gpu::sharing_identity(device);
    return identity ? std::optional(bus::GpuIdentity{identity->device, identity->driver}) : std::nullopt;
}

/// A buffer that is made anew when its size changes.
class Scratch {
public:
    const gpu::Buffer& of(gpu::Device& device, const gpu::BufferSetup& setup) {
        if (setup.bytes != bytes_) buffer_ = device.create_buffer(setup);
        bytes_ = setup.bytes;
        return buffer_;
    }

private:
    gpu::Buffer buffer_;
    std::size_t bytes_ = 0;
};

struct Feed {
    Scratch uploaded;
    Scratch converted;
    Scratch read_back;
    bool has_failed = false;
};

}  // namespace

struct Publisher::State {
    /// `get_words` is called only if somebody watches.
    void show(std::uint32_t number, const Source& source, double room_s,
              const std::function<const gpu::Buffer&(Feed&)>& get_words) {
        const double offered_s = bus::now_s();
        Feed& feed = feeds.at(number);
        const bus::Size size = source.size;
        const gpu::Buffer* converted = nullptr;
        const auto convert = [&]() -> const gpu::Buffer& {
            if (converted != nullptr) return *converted;
            const gpu::Buffer& words = get_words(feed);
            converted = &feed.converted.of(device, {.bytes = size.bytes()});
            device.barrier();
            device.dispatch(kernel, {size.width, size.height}, {words, *converted}, source);
            device.barrier();
            return *converted;
        };
        const auto make_image = [&] {
            const gpu::Image image =
                device.create_image({size.width, size.height, gpu::Format::rgba8_unorm, 0, gpu::Sharing{}});
            const gpu::SharedMemory memory = device.export_memory(image);
            return bus::Canvas{core::Descriptor(memory.descriptor), memory.bytes, std::make_shared<gpu::Image>(image)};
        };
        const auto paint_image = [&](void* image) {
            device.copy(convert(), *static_cast<gpu::Image*>(image));
            device.run();
        };
        const auto paint_memory = [&](void* pixels) {
            const gpu::Buffer& host = feed.read_back.of(device, {.bytes = size.bytes(), .host_readable = true});
            device.copy(convert(), host);
            device.run();
            std::memcpy(pixels, gpu::Device::contents(host).data(), size.bytes());
        };
        try {
            producer.publish(number, bus::Transport::shared_image, room_s, offered_s, {size, make_image, paint_image});
            producer.publish(number, bus::Transport::shared_memory, room_s, offered_s,
                             {size, [&] { return bus::make_memory_canvas(size); }, paint_memory});
            feed.has_failed = false;
        } catch (const std::runtime_error& problem) {
            // One watcher too many for the memory must not end a recording.
            if (!std::exchange(feed.has_failed, true)) {
                core::log(core::Severity::warning, fmt::format("OBS gets no picture: {}", problem.what()));
            }
        }
        if (number == 0) producer.keep_time(room_s, bus::now_s());
    }

    void show(std::uint32_t number, const render::Picture& picture, double room_s) {
        const bool is_nv12 = picture.chroma != nullptr;
        // The last row of a plane need not be padded.
        const auto plane = [&](const std::uint8_t* start, std::size_t rows, std::size_t row_bytes) {
            return std::as_bytes(std::span(start, (rows - 1) * picture.stride + row_bytes));
        };
        const std::uint32_t luma_bytes = (picture.stride * picture.height + 3) / 4 * 4;
        const Source source{{picture.width, picture.height}, picture.stride, is_nv12 ? luma_bytes : 0};
        show(number, source, room_s, [&](Feed& feed) -> const gpu::Buffer& {
            const gpu::Buffer& words = feed.uploaded.of(device, {.bytes = std::size_t{luma_bytes} * (is_nv12 ? 2 : 1)});
            device.upload(words, 0, plane(picture.luma, picture.height, picture.width * (is_nv12 ? 1 : 4)));
            if (is_nv12) {
                device.upload(words, luma_bytes,
                              plane(picture.chroma, (picture.height + 1) / 2, (picture.width + 1) / 2 * 2));
            }
            return words;
        });
    }

    gpu::Device& device;
    bus::Producer producer;
    gpu::Kernel kernel;
    std::array<Feed, bus::most_feeds> feeds;
};

Publisher::Publisher(gpu::Device& device, const bus::Setup& setup)
    : state_(new State{
          device,
          {setup, identity_of(device)},
          device.create_kernel({publish_spirv, {gpu::Slot::texel_buffer, gpu::Slot::storage_buffer}, {64, 1}})}) {
    core::log(core::Severity::note, fmt::format("publishing to OBS on the bus '{}'", setup.name));
}

Publisher::~Publisher() = default;

std::optional<std::size_t> Publisher::add_sound(const bus::Sound& sound) {
    return state_->producer.add_sound(sound);
}

void Publisher::add_camera(const std::string& name) {
    state_->producer.add_camera(name);
}

void Publisher::keep_time(double room_s) {
    state_->producer.keep_time(room_s, bus::now_s());
}

void Publisher::show(const render::View& view, double room_s) {
    const glm::uvec2 padded = view.padded_size();
    const bus::Size size{view.setup().width, view.setup().height};
    const bool is_bgra = view.setup().layout == render::PictureLayout::bgra;
    state_->show(0, is_bgra ? Source{size, 4 * padded.x} : Source{size, padded.x, padded.x * padded.y}, room_s,
                 [&](Feed& /*feed*/) -> const gpu::Buffer& { return view.targets().picture; });
}

void Publisher::show(const render::Picture& picture, double room_s) {
    state_->show(0, picture, room_s);
}

bool Publisher::is_watched(std::size_t camera) const {
    return state_->producer.is_watched(1 + camera);
}

void Publisher::show_camera(std::size_t camera, const render::Picture& picture, double room_s) {
    state_->show(1 + camera, picture, room_s);
}

void Publisher::play(std::size_t sound, std::int64_t first_frame, std::span<const float> interleaved) noexcept {
    state_->producer.play(sound, first_frame, interleaved);
}

core::Value Publisher::receipt() const {
    core::Value receipt = state_->producer.receipt();
    receipt.set("device", state_->device.name());
    return receipt;
}

}  // namespace fieldloom::host
