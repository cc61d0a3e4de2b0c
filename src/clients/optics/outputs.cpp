#include "fieldloom/clients/optics/outputs.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <fstream>

#include "fieldloom/assets/data/exr_writer.hpp"
#include "fieldloom/assets/png.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::optics {
namespace {

namespace fs = std::filesystem;
using fieldloom::optics::Picture;
using fieldloom::optics::PixelDetails;

/// The number takes the place of "%d", "%05d" or a run of '#'. Without one it goes before the extension.
fs::path numbered(const fs::path& pattern, std::uint32_t frame) {
    std::string name = pattern.stem();
    std::size_t start = name.find('#');
    std::size_t end = std::min(name.find_first_not_of('#', start), name.size());
    std::size_t digits = end - start;
    if (start == std::string::npos) {
        start = name.find('%');
        end = start == std::string::npos ? start : name.find_first_not_of("0123456789", start + 1);
        if (end == std::string::npos || name[end] != 'd')
            return numbered(pattern.parent_path() / (name + "-####" + pattern.extension().string()), frame);
        digits = end == start + 1 ? 1 : name[end - 1] - '0';
        ++end;
    }
    name.replace(start, end - start, fmt::format("{:0{}}", frame, std::max<std::size_t>(digits, 1)));
    return pattern.parent_path() / (name + pattern.extension().string());
}

/// The files' order and names do not count, so a scene may be moved or named from another folder.
std::string mark_of(std::span<const fs::path> inputs, std::string_view settings) {
    std::size_t hash = std::hash<std::string_view>{}(settings);
    for (const fs::path& input : inputs) hash += std::hash<std::string>{}(core::read_file(input).value_or(""));
    return fmt::format("Fieldloom {} sequence {:016x}", FIELDLOOM_VERSION, hash);
}

}  // namespace

Outputs::Outputs(const fs::path& out, std::optional<std::uint32_t> frames, std::span<const fs::path> inputs,
                 std::string_view settings)
    : out_(out) {
    const auto is = [&](const char* extension) { return core::extension_of(out) == extension; };
    is_exr_ = is(".exr");
    if (is(".mp4")) {
        if (!frames) throw core::BadInput("a film needs --frames N or --seconds S");
        core::check_output(out, inputs);
        write_film_ =
            reinterpret_cast<decltype(write_film_)>(core::load_entry("film", "fieldloom_write_film", "an MP4"));
        own_folder_ = out.string() + ".frames";
    } else if (frames && is("")) {
        own_folder_ = out;
    } else if (!is_exr_ && !is(".png")) {
        throw core::BadInput(fmt::format("--out: '{}' is not a .png, .exr or .mp4 file", out.string()));
    }
    if (!own_folder_.empty() && !fs::is_directory(own_folder_)) {
        core::check_output(own_folder_.has_filename() ? own_folder_ : own_folder_.parent_path(), inputs);
        if (fs::exists(own_folder_)) throw core::BadInput(fmt::format("{} is not a folder", own_folder_.string()));
    }
    const fs::path pattern = own_folder_.empty() ? out : own_folder_ / "frame-####.png";
    const bool has_folder = own_folder_.empty() || fs::exists(own_folder_);
    for (std::uint32_t frame = 0; frame < frames.value_or(1); ++frame) {
        pictures_.push_back(frames ? numbered(pattern, frame) : out);
        if (has_folder) core::check_output(pictures_.back(), inputs);
    }
    if (frames) mark_ = mark_of(inputs, settings);
}

bool Outputs::has(std::uint32_t frame) const {
    if (mark_.empty()) return false;
    std::string start(1024, 0);
    std::ifstream(pictures_[frame], std::ios::binary).read(start.data(), std::ssize(start));
    return start.find(comment_of(frame)) != std::string::npos;
}

std::string Outputs::comment_of(std::uint32_t frame) const {
    return mark_.empty() ? "" : fmt::format("{}, frame {}.", mark_, frame);
}

void Outputs::write_exr(std::uint32_t frame, const Picture& picture) const {
    const glm::vec3& light = picture.radiance.front();
    const PixelDetails& first = picture.details.front();
    const std::vector<std::uint32_t> unfinished(picture.unfinished.begin(), picture.unfinished.end());
    const std::vector<assets::ExrChannel> channels{
        {"R", &light.r, sizeof light},
        {"G", &light.g, sizeof light},
        {"B", &light.b, sizeof light},
        {"depth", &first.depth, sizeof first},
        {"normal.X", &first.normal.x, sizeof first},
        {"normal.Y", &first.normal.y, sizeof first},
        {"normal.Z", &first.normal.z, sizeof first},
        {"object", &first.object, sizeof first},
        {"steps", &first.steps, sizeof first},
        {"redshift", &first.redshift, sizeof first},
        {"class", reinterpret_cast<const std::uint32_t*>(&first.pixel_class), sizeof first},
        {"unfinished", unfinished.data()}};
    const auto threads = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    assets::write_exr(pictures_[frame], picture.width, picture.height, channels, static_cast<int>(threads),
                      comment_of(frame));
}

void Outputs::write_png(std::uint32_t frame, glm::uvec2 size, std::span<const std::uint8_t> rgb) const {
    if (!own_folder_.empty()) fs::create_directory(own_folder_);
    assets::write_png(pictures_[frame], size.x, size.y, rgb, comment_of(frame));
}

core::ExitCode Outputs::finish(double fps) const {
    if (!is_film()) return core::ExitCode::done;
    const auto code = static_cast<core::ExitCode>(write_film_({pictures_, out_, fps}));
    if (code != core::ExitCode::done) return code;
    for (const fs::path& picture : pictures_) fs::remove(picture);
    std::error_code holds_other_files;
    fs::remove(own_folder_, holds_other_files);
    return code;
}

}  // namespace fieldloom::clients::optics
