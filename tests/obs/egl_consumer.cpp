// Takes planted_producer's texture with the plugin's own import code, and no OBS.
// Usage: egl_consumer BUS images|memory FPS check|trust|hang
// It says "picture" or "blank" whenever that changes, and when terminated prints its counts as JSON. With `hang` it
// stops itself while it holds a slot, and once continued says whether the copy was kept.
#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "fieldloom/core/command.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/obs-plugin/egl_test.hpp"
#include "texture_pattern.hpp"

namespace {

using namespace fieldloom;

void say(const std::string& line) {
    fmt::print("{}\n", line);
    std::fflush(stdout);
}

bool is_whole(const std::vector<std::uint32_t>& pixels, std::size_t width) {
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        const bool is_edge = i < width || i >= pixels.size() - width;
        if (pixels[i] != (is_edge ? pixels.front() : pattern_word(i))) return false;
    }
    return true;
}

core::ExitCode hang(const std::string& name, const bus::Request& request) {
    bus::Consumer consumer(name, [&](const bus::Catalogue&) { return request; });
    std::optional<bus::Claim> claim;
    while (!claim) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        consumer.attend();
        claim = consumer.claim(bus::now_s());
    }
    say("holding");
    std::raise(SIGSTOP);
    say(consumer.release(*claim) ? "kept" : "discarded");
    return core::ExitCode::done;
}

core::ExitCode run(const std::vector<std::string>& words) {
    const bool avoids_images = words.at(2) == "memory";
    const bus::Request introduction{.application = bus::Text::of("egl_consumer")};
    if (words.at(4) == "hang")
        return hang(words.at(1), {0, avoids_images ? bus::Fallback::chosen : bus::Fallback::none});
    core::catch_stop_signals();
    obs::EglScreen screen;
    obs::PictureFeed feed({words.at(1), "", avoids_images, introduction}, screen.textures());
    bus::Consumer onlooker(words.at(1), [&](const bus::Catalogue&) { return introduction; });
    const auto transport = avoids_images ? bus::Transport::shared_memory : bus::Transport::shared_image;

    std::uint64_t last = 0;
    std::uint64_t frames = 0;
    std::uint64_t faults = 0;
    std::array<std::uint64_t, 3> behind{};  // Ticks that showed the newest frame, the one before, and an older one.
    const double period_s = 1 / std::stod(words.at(3));
    for (double tick_s = bus::now_s(); !core::stop_requested(); tick_s = std::max(tick_s + period_s, bus::now_s())) {
        std::this_thread::sleep_for(std::chrono::duration<double>(tick_s - bus::now_s()));
        if (last == 0) onlooker.attend();
        const auto& bus = onlooker.attachment();
        const std::uint64_t newest = bus ? bus->catalogue.ring(0, transport).produced.load() : 0;
        feed.update(tick_s);
        const std::uint64_t frame = feed.shown() ? feed.shown()->frame : 0;
        if ((frame == 0) != (last == 0)) say(frame == 0 ? "blank" : "picture: " + feed.status());
        if (frame != 0) ++behind.at(std::min<std::uint64_t>(std::max(newest, frame) - frame, 2));
        if (frame != 0 && frame != last) {
            ++frames;
            const obs::PictureFeed::Shown& shown = *feed.shown();
            faults +=
                frame < last || (words.at(4) == "check" && !is_whole(screen.read(shown), shown.size.width)) ? 1 : 0;
        }
        last = frame;
    }
    say(fmt::format(R"({{"renderer": "{}", "frames": {}, "faults": {}, "behind": [{}, {}, {}]}})",
                    reinterpret_cast<const char*>(glGetString(GL_RENDERER)), frames, faults, behind[0], behind[1],
                    behind[2]));
    return core::ExitCode::done;
}

}  // namespace

int main(int argc, char** argv) {
    return core::run_guarded([&] { return run({argv, argv + argc}); });
}
