#include "fieldloom/clients/optics/film/film.hpp"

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

/// In BT.709's matrix and limited range.
std::vector<std::uint8_t> as_nv12(const assets::RgbaImage& image) {
    const glm::vec3 weights(0.2126F, 0.7152F, 0.0722F);
    const auto code = [](float value) { return static_cast<std::uint8_t>(std::lround(value)); };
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
    return planes;
}

core::ExitCode write_film(const Film& film) {
    const media::FrameRate rate = media::FrameRate::nearest(film.fps);
    core::Progress progress("encoding", static_cast<double>(film.pictures.size()));
    std::optional<media::ProgramEncoder> encoder;
    for (const std::filesystem::path& picture : film.pictures) {
        const assets::RgbaImage image = assets::read_png(picture);
        const auto width = static_cast<int>(image.width);
        if (!encoder) {
            encoder.emplace(media::ProgramEncoderSetup{film.output, width, static_cast<int>(image.height),
                                                       rate.numerator, rate.denominator, media::PictureLayout::nv12});
        }
        const std::vector<std::uint8_t> planes = as_nv12(image);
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
