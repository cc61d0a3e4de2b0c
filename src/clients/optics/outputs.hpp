#pragma once

#include <filesystem>
#include <glm/vec2.hpp>
#include <optional>
#include <span>
#include <string>

#include "fieldloom/clients/optics/film/film.hpp"
#include "fieldloom/core/command.hpp"
#include "fieldloom/optics/look/picture.hpp"

namespace fieldloom::clients::optics {

/// Where `trace` puts a still, numbered pictures or a film. A film is first made as numbered pictures, in a folder
/// beside it. Numbered pictures carry a mark of all that they depend on, by which a later run knows them.
class Outputs {
public:
    /// Without `frames` it is a still. `settings` is any text that differs whenever the pictures would, for the same
    /// `inputs`. Throws core::BadInput, and writes nothing, if there can be no such files.
    Outputs(const std::filesystem::path& out, std::optional<std::uint32_t> frames,
            std::span<const std::filesystem::path> inputs, std::string_view settings);

    bool is_film() const { return write_film_ != nullptr; }
    bool is_exr() const { return is_exr_; }
    /// An earlier run has left that frame.
    bool has(std::uint32_t frame) const;

    /// Whichever is_exr() asks for. Any number of threads may call at once.
    void write_exr(std::uint32_t frame, const fieldloom::optics::Picture& picture) const;
    void write_png(std::uint32_t frame, glm::uvec2 size, std::span<const std::uint8_t> rgb) const;
    /// Once all frames are there: makes a film, and removes its pictures.
    core::ExitCode finish(double fps) const;

private:
    std::string comment_of(std::uint32_t frame) const;

    std::filesystem::path out_;
    std::filesystem::path own_folder_;  ///< To be made for the pictures, or empty.
    std::vector<std::filesystem::path> pictures_;
    std::string mark_;
    bool is_exr_ = false;
    decltype(&fieldloom_write_film) write_film_ = nullptr;
};

}  // namespace fieldloom::clients::optics
