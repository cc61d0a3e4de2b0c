#include "fieldloom/clients/rig/inputs/device_matcher.hpp"

#include <algorithm>
#include <string_view>

namespace fieldloom::clients::rig {
namespace {

std::string_view model_of(std::string_view id) {
    return id.substr(0, id.rfind('@'));
}

std::optional<std::size_t> place_of(const std::string& id, std::span<const PresentDevice> present) {
    const auto found = std::ranges::find(present, id, &PresentDevice::id);
    return found != present.end() ? std::optional<std::size_t>(found - present.begin()) : std::nullopt;
}

/// Null unless just one fits.
template <class Fits>
const PresentDevice* only(std::span<const PresentDevice> present, Fits fits) {
    return std::ranges::count_if(present, fits) == 1 ? &*std::ranges::find_if(present, fits) : nullptr;
}

}  // namespace

DeviceMatcher::DeviceMatcher(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        wishes_.push_back({name.empty() ? "default" : name, name.find('@') != std::string::npos ? name : ""});
    }
}

std::vector<std::optional<std::size_t>> DeviceMatcher::match(std::span<const PresentDevice> present) {
    for (Wish& wish : wishes_) {
        if (place_of(wish.name, present)) wish.id = wish.name;
        if (!wish.id.empty()) continue;
        const PresentDevice* meant = only(present, [&](const PresentDevice& device) {
            if (wish.name == "default") return device.is_default || present.size() == 1;
            return device.alias == wish.name || model_of(device.id) == wish.name;
        });
        if (meant != nullptr) wish.id = meant->id;
    }
    std::vector<std::optional<std::size_t>> places;
    for (Wish& wish : wishes_) {
        if (!wish.id.empty() && !place_of(wish.id, present)) follow_move(wish, present);
        places.push_back(place_of(wish.id, present));
        if (!places.back()) continue;
        for (const PresentDevice& device : present) wish.others.insert(device.id);
        wish.others.erase(wish.id);
    }
    return places;
}

void DeviceMatcher::follow_move(Wish& wish, std::span<const PresentDevice> present) {
    const std::string missing = wish.id;
    const auto is_missing_too = [&](const Wish& other) {
        return other.id != missing && model_of(other.id) == model_of(missing) && !place_of(other.id, present);
    };
    const PresentDevice* newcomer = only(present, [&](const PresentDevice& device) {
        return model_of(device.id) == model_of(missing) && !wish.others.contains(device.id) &&
               std::ranges::count(wishes_, device.id, &Wish::id) == 0;
    });
    if (newcomer == nullptr || std::ranges::any_of(wishes_, is_missing_too)) return;
    for (Wish& each : wishes_) {
        if (each.id == missing) each.id = newcomer->id;
    }
}

}  // namespace fieldloom::clients::rig
