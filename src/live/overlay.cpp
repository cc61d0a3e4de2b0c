#include "fieldloom/live/overlay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <glm/common.hpp>
#include <utility>

namespace fieldloom::live {
namespace {

const glm::vec3 ink(0.9F, 0.94F, 0.96F);
const glm::vec3 faint_ink(0.42F, 0.55F, 0.6F);
const glm::vec3 accent(0.15F, 0.75F, 0.9F);
const glm::vec3 card(0.001F, 0.004F, 0.008F);
const glm::vec3 alarm_ink(1, 0.8F, 0.72F);
const glm::vec3 alarm_card(0.07F, 0.002F, 0.002F);

constexpr float card_opacity = 0.82F;
constexpr float margin = 12;  // In points, as are the other bare lengths here.
constexpr float line_pitch = 28;
constexpr int most_notice_lines = 8;

glm::vec2 size_of(const host::TextImage& image) {
    return {image.extent.width, image.extent.height};
}

host::TextImage without_blank_sides(const host::TextImage& image) {
    const std::uint32_t width = image.extent.width;
    std::uint32_t left = width - 1;
    std::uint32_t right = 0;
    for (std::size_t at = 0; at < image.coverage.size(); ++at) {
        if (image.coverage[at] == 0) continue;
        left = std::min<std::uint32_t>(left, at % width);
        right = std::max<std::uint32_t>(right, at % width);
    }
    right = std::max(right, left);
    host::TextImage trimmed{.extent = {right - left + 1, image.extent.height}};
    for (auto row = image.coverage.begin(); row != image.coverage.end(); row += width) {
        trimmed.coverage.insert(trimmed.coverage.end(), row + left, row + right + 1);
    }
    return trimmed;
}

host::TextImage rounded_rectangle(glm::uvec2 size, float radius, float opacity) {
    host::TextImage image{.extent = {size.x, size.y}};
    const glm::vec2 half = glm::vec2(size) / 2.0F;
    radius = std::min({radius, half.x, half.y});
    for (std::uint32_t y = 0; y < size.y; ++y) {
        for (std::uint32_t x = 0; x < size.x; ++x) {
            const glm::vec2 past_corner = glm::max(glm::abs(glm::vec2(x, y) + 0.5F - half) - half + radius, 0.0F);
            const float inside = std::clamp(radius + 0.5F - glm::length(past_corner), 0.0F, 1.0F);
            image.coverage.push_back(static_cast<std::uint8_t>(255 * opacity * inside));
        }
    }
    return image;
}

}  // namespace

void Overlay::state(const Input& input, const Controls& controls, const core::Documents& documents,
                    std::string_view notices, const evidence::Camera& camera, evidence::Frame& frame) {
    begin(input, camera, frame);
    if (controls.panel()) show_panel(*controls.panel());
    if (const std::string_view pointed = controls.pointer().pointed; !pointed.empty()) {
        show_tag(label_of(documents, pointed), controls.pointer_px() + scale_ * glm::vec2(14, -30), ink, card);
    }
    if (documents["settings"]["mute"].boolean()) show_tag("Muted (M)", size_, faint_ink, card);
    show_lines(notices, 0, most_notice_lines, alarm_ink, alarm_card);
}

Overlay::Entry& Overlay::text(std::string_view line, float points, float most_width_px) {
    const auto width = static_cast<std::uint32_t>(std::max(most_width_px, 1.0F));
    const auto [entry, is_new] = images_.try_emplace(fmt::format("host/text {} {} {}", points * scale_, width, line));
    if (is_new) entry->second.coverage = without_blank_sides(window_.set_text(line, points * scale_, width));
    return *entry;
}

Overlay::Entry& Overlay::rounded(glm::vec2 size_px, float radius_points, float opacity) {
    const glm::uvec2 size = glm::max(glm::round(size_px), 1.0F);
    const float radius = radius_points * scale_;
    const auto [entry, is_new] =
        images_.try_emplace(fmt::format("host/box {} {} {} {}", size.x, size.y, radius, opacity));
    if (is_new) entry->second.coverage = rounded_rectangle(size, radius, opacity);
    return *entry;
}

void Overlay::place(Entry& image, glm::vec2 corner, glm::vec3 color) {
    if (!std::exchange(image.second.declared, true))
        frame_->resources.push_back(image.second.coverage.declare(image.first));
    if (claims_ == claim_ids_.size()) claim_ids_.push_back(fmt::format("host/overlay/{}", claims_));
    // A label hangs by the middle of its top edge from a point in the world. A far one rounds to the right pixel
    // wherever the camera is.
    const glm::vec2 anchor = glm::round(corner) + glm::vec2(size_of(image.second.coverage).x / 2, 0);
    const glm::vec2 slope = (anchor - size_ / 2.0F) / (size_.y * camera_.focal_length());
    const glm::vec3 ray = camera_.forward() + slope.x * camera_.right() + slope.y * camera_.down();
    frame_->claims.push_back({.id = claim_ids_[claims_++],
                              .resource = image.first,
                              .encoding = evidence::Encoding::label,
                              .purpose = evidence::Purpose::debug,
                              .center = camera_.position + 1000.0F * ray,
                              .color = color});
}

void Overlay::show_tag(std::string_view line, glm::vec2 corner, glm::vec3 color, glm::vec3 ground) {
    const glm::vec2 padding = scale_ * glm::vec2(9, 2);
    Entry& words = text(line, 13, size_.x - 2 * (padding.x + margin * scale_));
    const glm::vec2 size = size_of(words.second.coverage) + 2.0F * padding;
    corner = glm::max(glm::min(corner, size_ - size - margin * scale_), margin * scale_);
    place(rounded(size, 6, card_opacity), corner, ground);
    place(words, corner + padding, color);
}

void Overlay::show_panel(const Panel& panel) {
    const Box& frame = panel.frame;
    place(rounded(frame.size, 10, card_opacity), frame.corner, card);
    place(text(panel.title, 15, frame.size.x - 28 * scale_), frame.corner + scale_ * glm::vec2(14, 9), ink);
    for (const Slider& slider : panel.sliders) {
        const Box& row = slider.row;
        Entry& value = text(fmt::format(fmt::runtime(std::abs(slider.value) < 100 ? "{:.3g}" : "{:.0f}"), slider.value),
                            12, row.size.x / 3);
        place(text(slider.field.name, 12, row.size.x * 0.6F), row.corner, faint_ink);
        place(value, row.corner + glm::vec2(row.size.x - size_of(value.second.coverage).x, 0), ink);
        const glm::vec2 track = row.corner + glm::vec2(0, 23 * scale_);
        const float filled = slider.share() * row.size.x;
        place(rounded({row.size.x, 4 * scale_}, 2, 0.3F), track, faint_ink);
        place(rounded({filled, 4 * scale_}, 2, 1), track, accent);
        place(rounded(glm::vec2(12 * scale_), 6, 1), track + glm::vec2(filled - 6 * scale_, -4 * scale_), ink);
    }
}

void Overlay::begin(const Input& input, const evidence::Camera& camera, evidence::Frame& frame) {
    std::erase_if(images_, [](const Entry& entry) { return !entry.second.declared; });
    for (auto& [key, image] : images_) image.declared = false;
    claims_ = 0;
    frame_ = &frame;
    camera_ = camera;
    size_ = input.size;
    scale_ = input.scale;
}

void Overlay::state_lines(const Input& input, std::string_view lines, std::string_view notices,
                          const evidence::Camera& camera, evidence::Frame& frame) {
    begin(input, camera, frame);
    const int row = show_lines(notices, 0, most_notice_lines, alarm_ink, alarm_card);
    show_lines(lines, row, static_cast<int>((size_.y / scale_ - margin) / line_pitch), ink, card);
}

/// Returns the row after the last that it filled.
int Overlay::show_lines(std::string_view lines, int row, int end_row, glm::vec3 color, glm::vec3 ground) {
    for (; row < end_row && !lines.empty(); ++row) {
        const std::string_view line = lines.substr(0, lines.find('\n'));
        show_tag(line, scale_ * glm::vec2(margin, margin + line_pitch * static_cast<float>(row)), color, ground);
        lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    }
    return row;
}

}  // namespace fieldloom::live
