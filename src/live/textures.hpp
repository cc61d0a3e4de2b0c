#pragma once

#include <algorithm>
#include <filesystem>
#include <map>

#include "fieldloom/assets/png.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {

/// The pictures that a client has asked for. They stay through reloads, so that a swap decodes and uploads nothing.
class Textures final : public sdk::Assets {
public:
    explicit Textures(std::filesystem::path root) : root_(std::move(root)) {}

    evidence::Resource texture(std::string_view path) override {
        auto found = images_.find(path);
        if (found == images_.end()) found = images_.emplace(path, assets::read_png(root_ / path)).first;
        const assets::RgbaImage& image = found->second;
        return {.key = found->first,
                .format = evidence::Format::rgba8,
                .extent = {image.width, image.height},
                .payload = std::as_bytes(std::span(image.bytes))};
    }

    bool holds(evidence::Key key) const { return images_.contains(key); }

    bool has_read(const std::filesystem::path& file) const {
        return std::filesystem::exists(file) && std::ranges::any_of(images_, [&](const auto& image) {
                   return std::filesystem::equivalent(root_ / image.first, file);
               });
    }

private:
    std::filesystem::path root_;
    std::map<std::string, assets::RgbaImage, std::less<>> images_;
};

}  // namespace fieldloom::live
