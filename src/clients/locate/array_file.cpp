#include "fieldloom/clients/locate/array_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/space/read_box.hpp"

namespace fieldloom::clients::locate {
namespace {

constexpr core::NumberRange coordinates{-1e4, 1e4};

}  // namespace

ArrayFile read_array(const std::filesystem::path& path) {
    const auto top = core::TomlTable::read(path, {"microphone", "speed_of_sound", "position_error", "room"});
    audio::ArraySetup setup{.sound_m_s = top.number("speed_of_sound", audio::speed_of_sound_m_s, {250, 1600})};
    if (top.has("position_error")) setup.position_error_m = top.number("position_error", {}, {0, 0.1});
    if (top.has("room")) setup.room = core::read_box(top, "room");
    std::vector<int> channels;
    bool names_channels = false;
    for (const core::TomlTable& table : top.tables("microphone")) {
        table.allow_only({"channel", "position", "delay_us"});
        const auto channel = static_cast<int>(table.count("channel", channels.size(), {0, 1023}));
        if (std::ranges::count(channels, channel) > 0) {
            table.refuse("channel", fmt::format("channel {} is given to two microphones", channel));
        }
        channels.push_back(channel);
        names_channels |= table.has("channel");
        const std::vector<double> at = table.numbers("position", 2, 3, coordinates);
        constexpr double longest_us = audio::ArraySetup::longest_delay_s * 1e6;
        setup.microphones.push_back({.position = {at[0], at[1], at.size() > 2 ? at[2] : 0},
                                     .delay_s = table.number("delay_us", 0, {-longest_us, longest_us}) / 1e6});
    }
    try {
        return {audio::Array(std::move(setup)), channels, names_channels};
    } catch (const core::BadInput& fault) {
        throw core::BadInput(fmt::format("{}: {}", path.string(), fault.what()));
    }
}

}  // namespace fieldloom::clients::locate
