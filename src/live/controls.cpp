#include "fieldloom/live/controls.hpp"

#include <algorithm>
#include <glm/common.hpp>
#include <utility>

#include "fieldloom/live/host_documents.hpp"
#include "fieldloom/sdk/flight.hpp"

namespace fieldloom::live {
namespace {

constexpr float click_slack_points = 4;
constexpr float picture_heights_a_second = 0.7F;
constexpr float turn_a_scroll_step = 0.02F;

/// The camera is a flight if the client has declared one, and otherwise the orbit.
template <class ChangeOrbit, class ChangeFlight>
void steer(core::Documents& documents, const ChangeOrbit& change_orbit, const ChangeFlight& change_flight) {
    if (sdk::Flight::is_on(documents)) {
        sdk::Flight flight = sdk::Flight::read(documents);
        change_flight(flight);
        flight.write(documents);
    } else {
        Orbit orbit = Orbit::read(documents);
        change_orbit(orbit);
        orbit.write(documents);
    }
}

void turn(glm::vec2 by, core::Documents& documents) {
    steer(
        documents, [&](Orbit& orbit) { orbit.turn(by); }, [&](sdk::Flight& flight) { flight.circle(by); });
}

void type(char key, core::Documents& documents) {
    if (key >= '0' && key <= '9' && sdk::Flight::is_on(documents)) documents.put("flight", {{"view", key - '0'}});
    if (key == escape_key) documents.put("settings", {{"panel", ""}});
    if (key != 'm' && key != 'g') return;
    const std::string setting = key == 'm' ? "mute" : "grid";
    documents.put("settings", {{setting, !documents["settings"][setting].boolean()}});
}

/// The field, if the document still exists and its type still has it.
const core::Field* field_of(const core::Documents& documents, std::string_view key, std::string_view name) {
    const core::Schema* schema = documents.schema_of(key);
    if (schema == nullptr || !documents.all().contains(key)) return nullptr;
    const auto found = std::ranges::find(schema->fields, name, &core::Field::name);
    return found != schema->fields.end() ? &*found : nullptr;
}

}  // namespace

void Controls::apply(const Input& input, double step_s, core::Documents& documents) {
    size_ = input.size;
    scale_ = input.scale;
    for (const InputEvent& event : input.events) {
        switch (event.kind) {
            case InputEvent::Kind::move:
                move(event.amount, documents);
                break;
            case InputEvent::Kind::leave:
                pointer_inside_ = false;
                break;
            case InputEvent::Kind::press:
                press(event, documents);
                break;
            case InputEvent::Kind::release:
                release(event.button, documents);
                break;
            case InputEvent::Kind::scroll:
                steer(
                    documents, [&](Orbit& orbit) { orbit.zoom(event.amount.y); },
                    [&](sdk::Flight& flight) { flight.approach(event.amount.y); });
                turn({turn_a_scroll_step * event.amount.x, 0}, documents);
                break;
            case InputEvent::Kind::key:
                type(event.key, documents);
                break;
        }
    }
    if (input.walk != glm::vec2(0) || input.climb != 0) {
        const float stride = picture_heights_a_second * static_cast<float>(step_s);
        steer(
            documents, [&](Orbit& orbit) { orbit.pan(-stride * input.walk); },
            [&](sdk::Flight& flight) { flight.fly(step_s * glm::dvec3(input.walk.x, input.climb, -input.walk.y)); });
    }
    const bool is_free =
        pointer_inside_ && drag_.gesture == Gesture::none && !(panel_ && panel_->frame.contains(pointer_));
    pointed_ = is_free ? document_of(pick_(pointer_)) : "";
}

sdk::Pointer Controls::pointer() const {
    return {.position = pointer_seen_ ? glm::clamp(pointer_ / size_, 0.0F, 1.0F) : glm::vec2(0.5F),
            .down = drag_.gesture != Gesture::none && drag_.button == Button::left,
            .pointed = pointed_,
            .held = drag_.gesture == Gesture::move_body ? drag_.document : std::string_view()};
}

void Controls::follow(const sdk::Turn& turn) {
    const std::optional<Panel> before = std::exchange(panel_, std::nullopt);
    targets_.clear();
    for (const sdk::Handle& handle : turn.handles) {
        if (turn.documents.schema_of(handle.document) == nullptr) continue;
        targets_.push_back({evidence::field_id(handle.claim), std::string(handle.document)});
        if (panel_ || handle.document != turn.documents["settings"]["panel"].text()) continue;
        const auto claim = std::ranges::find(turn.frame.claims, handle.claim, &evidence::Claim::id);
        if (claim == turn.frame.claims.end()) continue;
        const glm::vec3 beside = claim->center + turn.camera.right() * (0.35F * glm::length(claim->size));
        const glm::vec3 seen = turn.camera.project(beside);
        if (!(seen.z > 0)) continue;
        // A panel holds still under the pointer.
        const bool in_use = before && before->document == handle.document &&
                            (drag_.gesture == Gesture::slide || before->frame.contains(pointer_));
        const glm::vec2 corner = glm::vec2(seen) * size_.y + size_ / 2.0F - glm::vec2(0, 60 * scale_);
        panel_ = lay_out_panel(turn.documents, handle.document, in_use ? before->frame.corner : corner, size_, scale_);
    }
}

std::string Controls::document_of(const render::Pick& pick) const {
    const auto found = std::ranges::find(targets_, pick.field, &Target::field);
    return found != targets_.end() ? found->document : "";
}

void Controls::press(const InputEvent& event, core::Documents& documents) {
    if (drag_.gesture != Gesture::none) return;
    drag_ = {.button = event.button, .start = pointer_};
    if (event.button != Button::left || event.shift || event.alt) {
        drag_.gesture = event.button == Button::right || event.shift ? Gesture::pan : Gesture::turn;
    } else if (panel_ && panel_->frame.contains(pointer_)) {
        const auto is_under = [&](const Slider& slider) { return slider.row.contains(pointer_); };
        drag_.gesture = Gesture::slide;
        drag_.slider = std::ranges::find_if(panel_->sliders, is_under) - panel_->sliders.begin();
        slide(documents);
    } else {
        const render::Pick pick = pick_(pointer_);
        const glm::vec3 ray((pointer_ - size_ / 2.0F) / size_.y, Orbit::read(documents).camera().focal_length());
        drag_.document = document_of(pick);
        drag_.gesture = drag_.document.empty() ? Gesture::turn : Gesture::move_body;
        drag_.depth = pick.path_length * glm::normalize(ray).z;
        drag_.is_click = true;
    }
}

void Controls::move(glm::vec2 to, core::Documents& documents) {
    const glm::vec2 from = drag_.is_click ? drag_.start : pointer_;
    pointer_ = to;
    pointer_seen_ = pointer_inside_ = true;
    if (drag_.is_click && glm::distance(to, from) < click_slack_points * scale_) return;
    drag_.is_click = false;
    const glm::vec2 by = (to - from) / size_.y;
    if (drag_.gesture == Gesture::turn) turn(by, documents);
    if (drag_.gesture == Gesture::pan) {
        steer(
            documents, [&](Orbit& orbit) { orbit.pan(by); }, [&](sdk::Flight& flight) { flight.look(by); });
    }
    if (drag_.gesture == Gesture::move_body) move_body(by, documents);
    if (drag_.gesture == Gesture::slide) slide(documents);
}

void Controls::release(Button button, core::Documents& documents) {
    if (button != drag_.button) return;
    if (drag_.is_click) documents.put("settings", {{"panel", as_field_text(drag_.document)}});
    drag_ = {};
}

void Controls::slide(core::Documents& documents) const {
    if (!panel_ || drag_.slider >= panel_->sliders.size()) return;
    const Slider& slider = panel_->sliders[drag_.slider];
    if (field_of(documents, panel_->document, slider.field.name) == nullptr) return;
    documents.put(panel_->document, {{slider.field.name, slider.value_at(pointer_.x)}});
}

void Controls::move_body(glm::vec2 by, core::Documents& documents) const {
    const core::Field* field = field_of(documents, drag_.document, "position");
    if (field == nullptr || field->initial.list().size() != 3) return;
    const evidence::Camera camera = Orbit::read(documents).camera();
    const glm::vec3 shift = (by.x * camera.right() + by.y * camera.down()) * (drag_.depth / camera.focal_length());
    core::Value::List position = documents[drag_.document]["position"].list();
    for (int axis = 0; axis < 3; ++axis) {
        position[axis] = std::clamp(position[axis].number() + shift[axis], field->lowest, field->highest);
    }
    documents.put(drag_.document, {{"position", std::move(position)}});
}

}  // namespace fieldloom::live
