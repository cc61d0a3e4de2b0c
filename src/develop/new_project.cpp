#include "fieldloom/develop/new_project.hpp"

#include <fmt/core.h>

#include "fieldloom/assets/png.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::develop {
namespace {

namespace fs = std::filesystem;

assets::RgbaImage checkers() {
    assets::RgbaImage image{128, 128};
    for (std::uint32_t y = 0; y < image.height; ++y) {
        for (std::uint32_t x = 0; x < image.width; ++x) {
            const std::uint8_t level = ((x ^ y) & 32U) != 0 ? 255 : 150;
            image.bytes.insert(image.bytes.end(), {level, level, level, 255});
        }
    }
    return image;
}

}  // namespace

void make_project(const fs::path& folder) {
    if (folder.empty() || (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))) {
        throw core::BadInput(fmt::format("'{}' is not a new or empty folder", folder.string()));
    }
    const fs::path prefix = core::program_prefix();
    const fs::path pattern = prefix / "share/fieldloom/template";
    constexpr std::string_view mark = "@prefix@";
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(pattern)) {
        if (entry.is_directory()) continue;
        std::string text = core::read_file(entry.path()).value();
        if (const std::size_t at = text.find(mark); at != std::string::npos) text.replace(at, mark.size(), prefix);
        const fs::path copy = folder / entry.path().lexically_relative(pattern);
        fs::create_directories(copy.parent_path());
        core::write_file(copy, text);
    }
    fs::create_directory(folder / "assets");
    assets::write_png(folder / "assets/pattern.png", checkers());
    core::log(core::Severity::note, fmt::format("made {}; 'fieldloom watch' on that folder runs it", folder.string()));
}

}  // namespace fieldloom::develop
