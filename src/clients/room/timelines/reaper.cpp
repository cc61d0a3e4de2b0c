#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/clients/room/timelines/sequence.hpp"

namespace fieldloom::clients::room {
namespace {

/// Reaper puts its own version and the time of saving here, by which OutputFolder knows an edited project.
constexpr std::string_view first_line = R"(<REAPER_PROJECT 0.1 "6.0" 0)";

/// The format has no escapes. A string lies on one line, between a kind of quote that it does not hold.
std::string quote(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' '; }, ' ');
    for (const char mark : {'"', '\'', '`'}) {
        if (text.find(mark) == std::string::npos) return mark + text + mark;
    }
    std::ranges::replace(text, '`', '\'');
    return '`' + text + '`';
}

/// `channel_mode` is 0 to play the file as it is, or 2 more than the number of the one channel to play.
std::string item_text(const Sequence& sequence, const Sequence::Item& item, int channel_mode) {
    const Sequence::File& file = sequence.files[item.file];
    const double hz = sequence.start.rate.hz();
    const std::string name = quote(file.path.filename());
    std::string text = fmt::format(
        "    <ITEM\n      POSITION {:.9f}\n      LENGTH {:.9f}\n      LOOP 0\n      FADEIN 1 0 0\n      FADEOUT 1 0 0\n"
        "      MUTE {} 0\n",
        static_cast<double>(item.start) / hz, static_cast<double>(item.frames) / hz, item.enabled ? 0 : 1);
    if (item.link) text += fmt::format("      GROUP {}\n", *item.link);
    text += fmt::format("      NAME {}\n      SOFFS {:.9f}\n      CHANMODE {}\n", name, item.exact_in_s, channel_mode);
    if (file.channels > 0) return text + fmt::format("      <SOURCE WAVE\n        FILE {}\n      >\n    >\n", name);
    return text +
           fmt::format("      <SOURCE VIDEO\n        AUDIO 0\n        FILE {}\n      >\n    >\n", quote(file.path));
}

std::string track_text(const Sequence& sequence, const Sequence::Track& track, const std::string& name,
                       int channel_mode) {
    std::string text = fmt::format("  <TRACK\n    NAME {}\n    MUTESOLO {} 0 0\n", quote(name), track.muted ? 1 : 0);
    for (const Sequence::Item& item : track.items) text += item_text(sequence, item, channel_mode);
    return text + "  >\n";
}

}  // namespace

std::string reaper_text(const Sequence& sequence) {
    const media::Timecode& start = sequence.start;
    const int ntsc_mode = start.drop_frame ? 1 : start.rate.denominator == 1001 ? 2 : 0;
    std::string text = fmt::format("{}\n  SAMPLERATE {} 1 0\n  TIMEMODE 0 5 0 {} {}\n", first_line,
                                   sequence.sample_rate, start.rate.timebase(), ntsc_mode);
    for (const Sequence::Track& track : sequence.video) text += track_text(sequence, track, track.name, 0);
    for (const Sequence::Track& track : sequence.audio) {
        if (track.microphones.empty()) text += track_text(sequence, track, track.name, 0);
        for (const Sequence::Channel& microphone : track.microphones) {
            text += track_text(sequence, track, microphone.name, microphone.index + 3);
        }
    }
    return text + ">\n";
}

}  // namespace fieldloom::clients::room
