#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::host {

/// One line of text as coverage, for a label claim.
struct TextImage {
    evidence::Extent extent;
    std::vector<std::uint8_t> coverage;

    /// The image must outlive the resource.
    evidence::Resource declare(evidence::Key key) const {
        return {.key = key,
                .format = evidence::Format::gray8,
                .extent = extent,
                .payload = std::as_bytes(std::span(coverage))};
    }
};

/// Lets set_text() use the fonts in a folder, as if they were installed. Call it before the first text is set.
void add_fonts(const std::filesystem::path& folder);

/// Sets text in any script that an installed font covers, centred in `width_px`. Text that is too long loses its
/// middle to an ellipsis. Nothing is read as markup, and bytes that are not UTF-8 show as replacement marks.
TextImage set_text(std::string_view text, float size_px, std::uint32_t width_px);

}  // namespace fieldloom::host
