#include "fieldloom/room/live/rig.hpp"

#include <algorithm>

#include "fieldloom/core/text.hpp"
#include "fieldloom/room/live/same_name.hpp"

namespace fieldloom::room {
namespace {

constexpr std::size_t longest_name = 64;

bool is_output_name(std::string_view name) {
    constexpr std::string_view suffix = "-processed";
    constexpr std::array outputs{"mix", "bed", "bed-stereo", "program"};
    return std::ranges::any_of(outputs, [&](std::string_view output) { return same_name(name, output); }) ||
           same_name(name.substr(name.size() - std::min(name.size(), suffix.size())), suffix);
}

}  // namespace

std::string_view name_of(SourceKind kind) {
    constexpr std::array names{"microphone", "loopback", "camera", "stream", "file", "node", "phone", "simulated"};
    return names.at(static_cast<std::size_t>(kind));
}

bool RigSource::is_local() const {
    return kind != SourceKind::stream && kind != SourceKind::node && kind != SourceKind::phone &&
           simulated.transit_s == 0;
}

bool RigSource::may_have_sound() const {
    return kind != SourceKind::camera && !(kind == SourceKind::node && camera) && simulated.sound;
}

const RigSource* Rig::find(std::string_view name) const {
    const auto found = std::ranges::find_if(sources, [&](const auto& source) { return same_name(source.name, name); });
    return found == sources.end() ? nullptr : &*found;
}

bool Rig::is_self_contained() const {
    const auto is_inside = [](const RigSource& source) {
        return source.kind == SourceKind::file || source.kind == SourceKind::simulated;
    };
    return !server.enabled && std::ranges::all_of(sources, is_inside);
}

bool Rig::knows_call_flights() const {
    const auto is_placed = [](const RigSource& source) {
        return !source.may_have_sound() || !source.positions.empty();
    };
    return !loudspeakers.empty() && loudspeakers.front().position && std::ranges::all_of(sources, is_placed);
}

std::string to_source_name(std::string_view text) {
    std::string name;
    while (name.size() < longest_name && !text.empty()) {
        const std::string_view whole = core::utf8_start(text, text.size());
        name += whole;
        if (whole.size() == text.size()) break;
        name += '_';
        text.remove_prefix(whole.size() + 1);
    }
    name.resize(core::utf8_start(name, longest_name).size());
    std::ranges::replace_if(name, core::is_barred_in_file_names, '_');
    if (name.empty()) return "source";
    if (name.front() == '.') name.front() = '_';
    return is_output_name(name) ? name.substr(0, longest_name - 1) + '_' : name;
}

}  // namespace fieldloom::room
