// Publishes pictures and sound whose every value is known, until it is terminated, and then prints its receipt.
// Usage: planted_producer BUS WIDTH HEIGHT FPS card|texture. SIGUSR1 doubles the card's size, or halves it again.
// planted.py reads the card and the sound. The texture stays on the GPU, and egl_consumer checks it.
#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <numbers>
#include <thread>
#include <utility>

#include "fieldloom/core/command.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/host/publisher.hpp"
#include "texture_pattern.hpp"

namespace {

using namespace fieldloom;

constexpr std::int64_t rate = 48000;
constexpr std::int64_t sound_lead = rate;  // So that no stall of a busy machine makes it late.
constexpr std::array<std::uint32_t, 8> patches{0xFFFF0000, 0xFF00FF00, 0xFF0000FF, 0xFF808080,
                                               0xFFC86432, 0x80FFFFFF, 0x00FFFFFF, 0xFF000000};

volatile std::sig_atomic_t scale = 1;

/// Three bands: the frame's number as 16 bars, the patches, and the number again. The last patch flashes.
std::vector<std::uint32_t> card(std::uint32_t width, std::uint32_t height, std::int64_t number, bool flashes) {
    std::vector<std::uint32_t> pixels(std::size_t{width} * height);
    for (std::uint32_t y = 0; y < height; ++y) {
        for (std::uint32_t x = 0; x < width; ++x) {
            const std::uint32_t patch = 8 * x / width;
            const bool is_middle = 3 * y / height == 1;
            const bool is_white = is_middle ? flashes && patch == 7 : (number >> (16 * x / width) & 1) != 0;
            pixels[y * width + x] = is_white ? 0xFFFFFFFF : is_middle ? patches.at(patch) : 0xFF000000;
        }
    }
    return pixels;
}

/// BT.709's red above its blue, at three quarters, in rows that are padded.
std::vector<std::uint8_t> camera_picture() {
    std::vector<std::uint8_t> nv12(80 * 48);
    for (std::size_t i = 0; i < 80 * 32; ++i) nv12[i] = i < 80 * 16 ? 51 : 28;
    for (std::size_t i = 0; i < 80 * 16; ++i)
        nv12[80 * 32 + i] = std::array{109, 212, 212, 120}.at(i / 640 * 2 + i % 2);
    return nv12;
}

void play(host::Publisher& publisher, std::int64_t first, std::int64_t end) {
    std::array<std::vector<float>, 5> sounds;
    for (std::int64_t frame = first; frame < end; ++frame) {
        const double time_s = static_cast<double>(frame) / rate;
        const auto tone = static_cast<float>(std::sin(2 * std::numbers::pi * 997 * time_s));
        const auto square = static_cast<std::uint32_t>(frame * frame);
        const float noise = static_cast<float>(pattern_word(square ^ square >> 13) & 0xFFFF) / 0x20000 - 0.25F;
        const float click = frame % (rate / 2) < 48 ? 0.8F : 0;
        sounds[0].insert(sounds[0].end(), {click, click / 2});
        sounds[1].push_back(noise);
        sounds[2].push_back(noise);
        sounds[3].push_back(0.5F * tone);
        sounds[4].insert(sounds[4].end(), {0.4F * tone, 0.2F * tone, noise, noise});
    }
    for (std::size_t sound = 0; sound < sounds.size(); ++sound) publisher.play(sound, first, sounds.at(sound));
}

core::ExitCode run(const std::vector<std::string>& words) {
    const std::uint32_t width = std::stoul(words.at(2));
    const std::uint32_t height = std::stoul(words.at(3));
    const std::int64_t fps = std::stol(words.at(4));
    core::catch_stop_signals();
    std::signal(SIGUSR1, [](int) { scale = 3 - scale; });
    gpu::Device device;
    using enum bus::SoundKind;
    host::Publisher publisher(
        device, {words.at(1), rate, {{"mix", mix, 2}, {"Ana"}, {"Bø <2>"}, {"tone"}, {"bed", bed, 4}}, {"left"}});

    std::optional<render::View> view;
    if (words.at(5) == "texture") {
        view.emplace(device,
                     render::ViewSetup{.width = width, .height = height, .layout = render::PictureLayout::bgra});
        std::vector<std::uint32_t> pixels(std::size_t{width} * height);
        for (std::uint32_t i = 0; i < pixels.size(); ++i) pixels[i] = pattern_word(i);
        device.upload(view->targets().picture, 0, std::as_bytes(std::span(pixels)));
        device.run();
    }
    const std::vector<std::uint8_t> camera = camera_picture();
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t number = 0, played = 0; !core::stop_requested(); ++number) {
        const double room_s = static_cast<double>(number) / static_cast<double>(fps);
        std::this_thread::sleep_until(start + std::chrono::nanoseconds(number * 1'000'000'000 / fps));
        if (view) {
            device.barrier();
            // The first and the last row say which frame it is.
            for (const std::size_t row : {0U, height - 1}) {
                device.fill(view->targets().picture, pattern_word(number), row * 4 * width, std::size_t{4} * width);
            }
            publisher.show(*view, room_s);
            if (number % fps == 0) device.run();  // What was recorded while nobody watched.
            continue;
        }
        const std::int64_t end = number * rate / fps + sound_lead;
        play(publisher, std::exchange(played, end), end);
        const glm::uvec2 size = glm::uvec2(width, height) * static_cast<std::uint32_t>(scale);
        const std::vector<std::uint32_t> pixels = card(size.x, size.y, number, number % (fps / 2) < 2);
        publisher.show({reinterpret_cast<const std::uint8_t*>(pixels.data()), nullptr, 4 * size.x, size.x, size.y},
                       room_s);
        if (publisher.is_watched(0)) publisher.show_camera(0, {camera.data(), &camera[80 * 32], 80, 64, 32}, room_s);
    }
    fmt::print("{}\n", core::to_json(publisher.receipt()));
    return core::ExitCode::done;
}

}  // namespace

int main(int argc, char** argv) {
    return core::run_guarded([&] { return run({argv, argv + argc}); });
}
