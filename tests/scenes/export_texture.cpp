// export_texture WIDTH HEIGHT: writes the descriptor of a BGRA image and its size to the socket that is its standard
// output, as a scene expects them. Then it puts each picture from its standard input into that image, and says so.
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "fieldloom/core/command.hpp"
#include "fieldloom/gpu/device.hpp"

namespace {

using namespace fieldloom;

bool hand_over(gpu::SharedMemory memory) {
    std::string words = fmt::format("image-fd {}", memory.bytes);
    iovec text{words.data(), words.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    const msghdr message{
        .msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    cmsghdr* extra = CMSG_FIRSTHDR(&message);
    *extra = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(extra), &memory.descriptor, sizeof(int));
    return sendmsg(fileno(stdout), &message, 0) > 0;
}

core::ExitCode export_texture(std::uint32_t width, std::uint32_t height) {
    gpu::Device device;
    std::vector<std::byte> pixels(std::size_t{4} * width * height);
    const gpu::Image image = device.create_image({width, height, gpu::Format::bgra8_srgb, 0, gpu::Sharing{}});
    const gpu::Buffer staging = device.create_buffer({pixels.size()});
    device.run();
    if (!hand_over(device.export_memory(image))) return core::ExitCode::failed;
    while (std::fread(pixels.data(), pixels.size(), 1, stdin) == 1) {
        device.upload(staging, 0, pixels);
        device.barrier();
        device.copy(staging, image);
        device.run();
        fmt::print(stderr, "drawn\n");
    }
    return core::ExitCode::done;
}

}  // namespace

int main(int argc, char** argv) {
    return core::run_guarded([&] {
        return argc == 3 ? export_texture(std::stoul(argv[1]), std::stoul(argv[2])) : core::ExitCode::bad_input;
    });
}
