#include "fieldloom/clients/rig/field/field_scene.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fieldloom/evidence/axes.hpp"
#include "fieldloom/fusion/inspect.hpp"
#include "fieldloom/live/screenshot.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr std::size_t most_names = 256;

}  // namespace

void FieldScene::frame_all() {
    for (const fusion::Finding& finding : shown_->findings) {
        if (!box_) box_ = {finding.place.mean, finding.place.mean};
        box_->include(finding.place.mean);
    }
    if (!box_ || is_steered_) return;
    orbit_.target = evidence::to_engine(box_->centre());
    orbit_.distance = std::max(glm::length(box_->size()), 2.0);
}

void FieldScene::show(const std::shared_ptr<const fusion::Field>& field) {
    if (field == shown_) return;
    shown_ = field;
    view_.show(*field);
    frame_all();
}

void FieldScene::state(std::uint64_t /*frame_number*/, evidence::Frame& frame) {
    view_.state(frame);
    live::Orbit floor = orbit_;
    floor.target.y = box_ ? std::min(static_cast<float>(box_->low.z), 0.0F) : 0;
    grid_.state(floor, 0.25F, frame);
    if (names_.size() > most_names) names_.clear();
    for (const fusion::FieldView::Label& label : view_.labels(frame.time_s)) {
        const auto [name, is_new] = names_.try_emplace(fmt::format("name/{}", label.id));
        if (is_new) name->second = host::set_text(label.text, 13, 240);
        frame.resources.push_back(name->second.declare(name->first));
        frame.claims.push_back({.id = name->first,
                                .resource = name->first,
                                .encoding = evidence::Encoding::label,
                                .purpose = evidence::Purpose::calibration,
                                .center = label.anchor,
                                .color = label.id == chosen_ ? glm::vec3(1, 0.8F, 0.1F) : glm::vec3(0.7F)});
    }
}

void FieldScene::choose_next() {
    std::vector<std::string_view> ids;
    for (const fusion::Finding& finding : view_.field().findings) ids.push_back(finding.id);
    if (!view_.field().volume.confidence.empty()) ids.push_back(fusion::volume_id);
    std::ranges::sort(ids);
    const auto next = std::ranges::upper_bound(ids, std::string_view(chosen_));
    chosen_ = next != ids.end() ? *next : "";
}

void FieldScene::handle(const live::Input& input, render::Picker& picker, const render::View& view) {
    using Kind = live::InputEvent::Kind;
    for (const live::InputEvent& event : input.events) {
        if (event.kind == Kind::move && is_dragging_) orbit_.turn((event.amount - pointer_) / input.size.y);
        if (event.kind == Kind::move) pointer_ = event.amount;
        if (event.kind == Kind::scroll) orbit_.zoom(event.amount.y), is_steered_ = true;
        if (event.kind == Kind::release) is_dragging_ = false;
        if (event.kind == Kind::key && event.key == 'n') choose_next();
        if (event.kind != Kind::press) continue;
        is_dragging_ = true;
        const std::uint32_t picked = picker.pick(view, pointer_).field;
        for (const fusion::Finding& finding : view_.field().findings) {
            if (evidence::field_id(finding.id) == picked) chosen_ = finding.id;
        }
    }
}

std::string FieldScene::inspection() const {
    if (chosen_.empty()) return "Click a claim, or press N, to see its evidence\n";
    const std::vector<std::string> lines = fusion::describe(view_.field(), chosen_);
    return lines.empty() ? chosen_ + " has expired\n" : fmt::format("{}\n", fmt::join(lines, "\n"));
}

void write_field_picture(const std::shared_ptr<const fusion::Field>& field, const std::filesystem::path& png) {
    constexpr std::uint64_t frames = 8;
    FieldScene scene;
    scene.show(field);
    render::ViewSetup setup{
        .width = 960, .height = 540, .camera = scene.camera(), .layout = render::PictureLayout::bgra};
    setup.filter.bits |= static_cast<std::uint8_t>(evidence::Purpose::calibration);
    host::FrameLoop loop;
    std::uint64_t made = 0;
    loop.add_view(setup, {[&](const render::Picture& picture) {
                      if (++made == frames) live::write_screenshot(picture, png);
                  }});
    loop.run(scene, {field->time_s, 0, frames});
}

}  // namespace fieldloom::clients::rig
