#include "fieldloom/clients/optics/film/film.hpp"

#include <deque>
#include <future>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <optional>

#include "fieldloom/assets/png.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/media/program_encoder.hpp"
#include "fieldloom/media/timecode.hpp"

namespace fieldloom::clients::optics {
namespace {

/// One thread reads PNG files more slowly than a few cores encode them.
constexpr std::size_t pictures_ahead = 8;

struct Nv12Picture {
    int width = 0;
    int height = 0;
    std::vector<std::uint8_t> planes;
};

/// In BT.709's matrix and limited range.
Nv12Picture read_as_nv12(const std::filesystem::path& path) {
    const assets::RgbaImage image = assets::read_png(path);
    const glm::vec3 weights(0.2126F, 0.7152F, 0.0722F);
    const auto code = [](float value) { return static_cast<std::uint8_t>(static_cast<int>(2 * value + 1) / 2); };
    const std::size_t width = image.width;
    std::vector<std::uint8_t> planes(width * image.height * 3 / 2);
    for (std::size_t y = 0; y < image.height; y += 2) {
        for (std::size_t x = 0; x < width; x += 2) {
            glm::vec3 mean(0);
            for (const std::size_t offset : {std::size_t{0}, std::size_t{1}, width, width + 1}) {
                const std::size_t pixel = y * width + x + offset;
                const std::uint8_t* bytes = &image.bytes[4 * pixel];
                const glm::vec3 signal = glm::vec3(bytes[0], bytes[1], bytes[2]) / 255.0F;
                planes[pixel] = code(16 + 219 * glm::dot(signal, weights));
                mean += signal / 4.0F;
            }
            const glm::vec3 chroma = 128.0F + 112.0F * (mean - glm::dot(mean, weights)) / (1.0F - weights);
            planes[(image.height + y / 2) * width + x] = code(chroma.b);
            planes[(image.height + y / 2) * width + x + 1] = code(chroma.r);
        }
    }
    return {static_cast<int>(width), static_cast<int>(image.height), std::move(planes)};
}

core::ExitCode write_film(const Film& film) {
    const media::FrameRate rate = media::FrameRate::nearest(film.fps);
    core::Progress progress("encoding", static_cast<double>(film.pictures.size()));
    std::optional<media::ProgramEncoder> encoder;
    std::deque<std::future<Nv12Picture>> reading;
    for (auto next = film.pictures.begin(); next != film.pictures.end() || !reading.empty(); reading.pop_front()) {
        while (next != film.pictures.end() && reading.size() < pictures_ahead) {
            reading.push_back(std::async(std::launch::async, read_as_nv12, *next++));
        }
        const auto [width, height, planes] = reading.front().get();
        if (!encoder) {
            encoder.emplace(media::ProgramEncoderSetup{film.output, width, height, rate.numerator, rate.denominator,
                                                       media::PictureLayout::nv12});
        }
        encoder->add_picture({{planes.data(), planes.data() + planes.size() / 3 * 2}, {width, width}});
        progress.advance(1);
    }
    encoder->finish();
    return core::ExitCode::done;
}

}  // namespace
}  // namespace fieldloom::clients::optics

int fieldloom_write_film(const fieldloom::clients::optics::Film& film) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::optics::write_film(film); });
}
