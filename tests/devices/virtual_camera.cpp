// With this in LD_PRELOAD, the file that VIRTUAL_CAMERA names is a V4L2 camera for as long as it exists. It sends that
// file as MJPEG, with every fifth picture cut short, or YUYV if the file is empty. It has only 64x48, sends 20 pictures
// a second, and hands each over 60 ms after its timestamp.
#include <dlfcn.h>
#include <linux/videodev2.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <string>

namespace {

constexpr std::uint32_t width = 64;
constexpr std::uint32_t height = 48;
constexpr std::uint32_t picture_bytes = 2 * width * height;
constexpr long period_ns = 50'000'000;
constexpr long latency_ns = 60'000'000;

std::atomic<int> camera = -1;  // A timer, which poll() finds readable when a picture is due.
std::deque<std::uint32_t> queued;
std::string jpeg;
std::uint32_t pictures = 0;
std::int64_t started_ns = 0;

template <class Function>
Function* original(Function* /*ours*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int failing(int error) {
    errno = error;
    return -1;
}

int dequeue(v4l2_buffer& buffer) {
    std::uint64_t due = 0;
    if (queued.empty() || read(camera, &due, sizeof due) < 0) return failing(EAGAIN);
    pictures += due;
    const std::int64_t taken_ns = started_ns + pictures * period_ns - latency_ns;
    buffer.index = queued.front();
    queued.pop_front();
    buffer.bytesused = !jpeg.empty() && pictures % 5 == 0 ? 40 : picture_bytes;
    buffer.flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    buffer.timestamp = {taken_ns / 1'000'000'000, taken_ns % 1'000'000'000 / 1000};
    buffer.sequence = pictures - 1;
    return 0;
}

int start() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    started_ns = now.tv_sec * 1'000'000'000 + now.tv_nsec;
    pictures = 0;
    const itimerspec timer{{0, period_ns}, {0, period_ns}};
    return timerfd_settime(camera, 0, &timer, nullptr);
}

int set_format(v4l2_pix_format& format) {
    std::ifstream file(getenv("VIRTUAL_CAMERA"), std::ios::binary);
    jpeg.assign(std::istreambuf_iterator<char>(file), {});
    format = {width, height, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE, 2 * width, picture_bytes};
    if (!jpeg.empty()) format = {width, height, V4L2_PIX_FMT_MJPEG, V4L2_FIELD_NONE, 0, picture_bytes};
    return 0;
}

int serve(unsigned long request, void* argument) {
    auto* buffer = static_cast<v4l2_buffer*>(argument);
    switch (request) {
        case VIDIOC_QUERYCAP:
            *static_cast<v4l2_capability*>(argument) = {.card = "Virtual camera",
                                                        .bus_info = "usb-1",
                                                        .device_caps = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
            return 0;
        case VIDIOC_S_FMT:
            return set_format(static_cast<v4l2_format*>(argument)->fmt.pix);
        case VIDIOC_REQBUFS:
            queued.clear();
            return 0;
        case VIDIOC_QUERYBUF:
            buffer->length = picture_bytes;
            return 0;
        case VIDIOC_QBUF:
            queued.push_back(buffer->index);
            return 0;
        case VIDIOC_DQBUF:
            return dequeue(*buffer);
        case VIDIOC_STREAMON:
            return start();
        default:
            return failing(ENOTTY);
    }
}

bool is_plugged_in() {
    return access(getenv("VIRTUAL_CAMERA"), F_OK) == 0;
}

}  // namespace

// On x86-64 and AArch64 Linux, a variadic argument arrives as a fixed one would.
#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, mode_t mode) {
    if (strcmp(path, getenv("VIRTUAL_CAMERA")) != 0 || !is_plugged_in())
        return original(open, "open")(path, flags, mode);
    return camera = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
}

int close(int descriptor) {
    int ours = descriptor;
    camera.compare_exchange_strong(ours, -1);
    return original(close, "close")(descriptor);
}

int ioctl(int descriptor, unsigned long request, void* argument) {
    if (descriptor < 0 || descriptor != camera) return original(ioctl, "ioctl")(descriptor, request, argument);
    return is_plugged_in() ? serve(request, argument) : failing(ENODEV);
}

void* mmap(void* address, size_t size, int access, int flags, int descriptor, off_t offset) {
    const auto map = original(mmap, "mmap");
    if (descriptor < 0 || descriptor != camera) return map(address, size, access, flags, descriptor, offset);
    void* memory = map(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!jpeg.empty()) return memcpy(memory, jpeg.data(), jpeg.size());
    return memset(memory, 180, size);  // A bright magenta.
}
}
#pragma GCC visibility pop
