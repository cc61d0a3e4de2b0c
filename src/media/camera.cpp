#include "fieldloom/media/camera.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstring>

#include "fieldloom/core/descriptor.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::media {
namespace {

constexpr std::uint32_t buffer_count = 4;
constexpr int patience_ms = 100;

struct Encoding {
    std::uint32_t fourcc;
    const char* codec;
    const char* pixel_format;
    std::uint32_t row_bytes;  ///< For each pixel of the first plane.
};

// Compressed first: USB 2 cannot carry raw pictures of a useful size at a useful rate.
constexpr std::array encodings{
    Encoding{V4L2_PIX_FMT_MJPEG, "mjpeg", "", 0},          Encoding{V4L2_PIX_FMT_JPEG, "mjpeg", "", 0},
    Encoding{V4L2_PIX_FMT_NV12, "rawvideo", "nv12", 1},    Encoding{V4L2_PIX_FMT_YUV420, "rawvideo", "yuv420p", 1},
    Encoding{V4L2_PIX_FMT_YUYV, "rawvideo", "yuyv422", 2}, Encoding{V4L2_PIX_FMT_UYVY, "rawvideo", "uyvy422", 2},
    Encoding{V4L2_PIX_FMT_BGR24, "rawvideo", "bgr24", 3},  Encoding{V4L2_PIX_FMT_RGB24, "rawvideo", "rgb24", 3},
};

core::Descriptor open_device(const std::filesystem::path& path) {
    return core::Descriptor(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

[[noreturn]] void fail() {
    throw core::Failure(errno == EBUSY    ? "another program is using it"
                        : errno == ENODEV ? "unplugged"
                                          : strerror(errno));
}

}  // namespace

std::optional<CameraInfo> find_camera(const std::filesystem::path& path) {
    v4l2_capability capability{};
    constexpr std::uint32_t needed = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
    if (ioctl(open_device(path).get(), VIDIOC_QUERYCAP, &capability) != 0) return std::nullopt;
    if ((capability.device_caps & needed) != needed) return std::nullopt;
    const std::string name = reinterpret_cast<const char*>(capability.card);
    std::string model = name;
    std::ranges::replace_if(
        model, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return CameraInfo{path, name, fmt::format("{}@{}", model, reinterpret_cast<const char*>(capability.bus_info))};
}

std::vector<CameraInfo> list_cameras() {
    std::vector<CameraInfo> cameras;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/dev", ignored)) {
        if (!entry.path().filename().string().starts_with("video")) continue;
        if (auto camera = find_camera(entry.path())) cameras.push_back(std::move(*camera));
    }
    std::ranges::sort(cameras, {}, [](const CameraInfo& camera) { return std::tie(camera.id, camera.path); });
    return cameras;
}

struct Camera::State {
    ~State() {
        for (const auto buffer : buffers) munmap(buffer.data(), buffer.size());
    }

    void ask(unsigned long request, void* argument) const {
        if (ioctl(device.get(), request, argument) != 0) fail();
    }

    void choose_format(std::uint32_t width, std::uint32_t height) {
        for (const Encoding& encoding : encodings) {
            // The driver answers with the nearest that it has.
            v4l2_format wanted{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
            wanted.fmt.pix = {.width = width, .height = height, .pixelformat = encoding.fourcc};
            if (ioctl(device.get(), VIDIOC_S_FMT, &wanted) != 0) {
                if (errno != EINVAL) fail();
                continue;
            }
            const v4l2_pix_format& given = wanted.fmt.pix;
            const bool is_padded = encoding.row_bytes > 0 && given.bytesperline != given.width * encoding.row_bytes;
            if (given.pixelformat != encoding.fourcc || is_padded) continue;
            format = {encoding.codec, encoding.pixel_format, static_cast<int>(given.width),
                      static_cast<int>(given.height)};
            return;
        }
        throw core::Failure("it offers neither MJPEG nor a common raw format");
    }

    void start() {
        v4l2_requestbuffers request{
            .count = buffer_count, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
        ask(VIDIOC_REQBUFS, &request);
        for (std::uint32_t index = 0; index < request.count; ++index) {
            v4l2_buffer buffer{.index = index, .type = request.type, .memory = request.memory};
            ask(VIDIOC_QUERYBUF, &buffer);
            void* memory = mmap(nullptr, buffer.length, PROT_READ, MAP_SHARED, device.get(), buffer.m.offset);
            if (memory == MAP_FAILED) fail();
            buffers.emplace_back(static_cast<std::uint8_t*>(memory), buffer.length);
            ask(VIDIOC_QBUF, &buffer);
        }
        ask(VIDIOC_STREAMON, &request.type);
    }

    core::Descriptor device;
    PacketFormat format;
    std::vector<std::span<std::uint8_t>> buffers;
    std::optional<v4l2_buffer> lent;
};

Camera::Camera(const std::filesystem::path& path, int width, int height, double fps)
    : state_(std::make_unique<State>()) {
    state_->device = open_device(path);
    if (!state_->device) fail();
    state_->choose_format(width, height);
    v4l2_streamparm rate{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    rate.parm.capture.timeperframe = {1000, static_cast<std::uint32_t>(std::lround(1000 * fps))};
    ioctl(state_->device.get(), VIDIOC_S_PARM, &rate);  // A capture card has only its input's rate, and refuses.
    state_->start();
}

Camera::~Camera() = default;

const PacketFormat& Camera::format() const {
    return state_->format;
}

std::optional<LivePicture> Camera::next() {
    if (state_->lent) state_->ask(VIDIOC_QBUF, &*state_->lent);
    state_->lent.reset();
    pollfd ready{.fd = state_->device.get(), .events = POLLIN};
    if (poll(&ready, 1, patience_ms) <= 0) return std::nullopt;
    v4l2_buffer buffer{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
    if (ioctl(ready.fd, VIDIOC_DQBUF, &buffer) != 0) {
        if (errno != EAGAIN) fail();
        return std::nullopt;
    }
    state_->lent = buffer;
    const std::span<const std::uint8_t> memory = state_->buffers.at(buffer.index);
    if ((buffer.flags & V4L2_BUF_FLAG_ERROR) != 0 || buffer.bytesused == 0) return std::nullopt;

    LivePicture picture{.bytes = memory.first(std::min<std::size_t>(buffer.bytesused, memory.size())),
                        .sequence = buffer.sequence};
    if ((buffer.flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC) {
        picture.captured_s = static_cast<double>(buffer.timestamp.tv_sec) + 1e-6 * buffer.timestamp.tv_usec;
    }
    picture.device_s = picture.captured_s.value_or(
        std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count());
    return picture;
}

}  // namespace fieldloom::media
