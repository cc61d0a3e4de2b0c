#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>

#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/clients/room/timelines/sequence.hpp"

namespace fieldloom::clients::room {
namespace {

template <class Value>
std::string tag(std::string_view name, const Value& content) {
    return fmt::format("<{0}>{1}</{0}>", name, content);
}

std::string flag(std::string_view name, bool value) {
    return tag(name, value ? "TRUE" : "FALSE");
}

std::string rate_xml(media::FrameRate rate) {
    return tag("rate", tag("timebase", rate.timebase()) + flag("ntsc", rate.denominator == 1001));
}

std::string timecode_xml(const media::Timecode& timecode) {
    return tag("timecode", rate_xml(timecode.rate) + tag("string", timecode.text()) + tag("frame", timecode.frame) +
                               tag("displayformat", timecode.drop_frame ? "DF" : "NDF"));
}

std::string picture_xml(media::FrameRate rate, int width, int height) {
    return tag("samplecharacteristics", rate_xml(rate) + tag("width", width) + tag("height", height) +
                                            tag("pixelaspectratio", "square") + tag("fielddominance", "none"));
}

/// The format has a track for each channel of sound.
struct XmlTrack {
    const Sequence::Track* track = nullptr;
    std::string name;
    std::size_t number = 0;  ///< From 1, among the tracks of its kind.
    int channel = -1;        ///< -1 for picture.
    bool in_stereo_pair = false;

    const char* kind() const { return channel < 0 ? "video" : "audio"; }
    std::string item_id(std::size_t item) const { return fmt::format("{}-{}-{}", kind(), number, item + 1); }
};

class Writer {
public:
    explicit Writer(const Sequence& sequence) : sequence_(sequence) {
        for (const Sequence::Track& track : sequence.video) video_.push_back({&track, track.name, video_.size() + 1});
        for (const Sequence::Track& track : sequence.audio) {
            for (const Sequence::Channel& microphone : track.microphones) {
                audio_.push_back({&track, microphone.name, audio_.size() + 1, microphone.index});
            }
            const int channels = track.microphones.empty() ? sequence.files[track.items.front().file].channels : 0;
            for (int channel = 0; channel < channels; ++channel) {
                audio_.push_back({&track, track.name, audio_.size() + 1, channel, channels == 2});
            }
        }
        for (const XmlTrack& track : video_) gather_links(track);
        for (const XmlTrack& track : audio_) gather_links(track);
    }

    std::string text() {
        std::string video = tag("format", picture_xml(sequence_.start.rate, sequence_.width, sequence_.height));
        for (const XmlTrack& track : video_) video += track_xml(track);
        std::string audio = tag("numOutputChannels", 2) + tag("format", sound_xml());
        for (const XmlTrack& track : audio_) audio += track_xml(track);
        return fmt::format(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE xmeml>\n<xmeml version=\"4\">\n"
            "<sequence id=\"sequence-1\" explodedTracks=\"true\">\n{}{}{}{}\n<media>\n{}\n{}\n</media>\n</sequence>\n"
            "</xmeml>\n",
            tag("name", escape_markup(sequence_.name)), tag("duration", sequence_.frames),
            rate_xml(sequence_.start.rate), timecode_xml(sequence_.start), tag("video", video), tag("audio", audio));
    }

private:
    void gather_links(const XmlTrack& track) {
        for (std::size_t i = 0; i < track.track->items.size(); ++i) {
            if (const auto link = track.track->items[i].link) {
                links_[*link] += tag("link", tag("linkclipref", track.item_id(i)) + tag("mediatype", track.kind()) +
                                                 tag("trackindex", track.number) + tag("clipindex", i + 1));
            }
        }
    }

    std::string sound_xml() const {
        return tag("samplecharacteristics", tag("depth", 24) + tag("samplerate", sequence_.sample_rate));
    }

    /// A file is described where it is first used, and named by its id after that.
    std::string file_xml(std::size_t index) {
        if (!described_.insert(index).second) return fmt::format("<file id=\"file-{}\"/>", index + 1);
        const Sequence::File& file = sequence_.files[index];
        const std::string media = file.channels > 0
                                      ? tag("audio", sound_xml() + tag("channelcount", file.channels))
                                      : tag("video", picture_xml(file.start.rate, file.width, file.height));
        return fmt::format("<file id=\"file-{}\">{}{}{}{}{}{}</file>", index + 1,
                           tag("name", escape_markup(file.path.filename().native())),
                           tag("pathurl", file_url(file.path)), rate_xml(file.start.rate),
                           tag("duration", std::llround(file.duration_s * file.start.rate.hz())),
                           timecode_xml(file.start), tag("media", media));
    }

    std::string item_xml(const XmlTrack& track, std::size_t index) {
        const Sequence::Item& item = track.track->items[index];
        const Sequence::File& file = sequence_.files[item.file];
        std::string xml = tag("name", escape_markup(file.path.filename().native())) + flag("enabled", item.enabled) +
                          tag("duration", std::llround(file.duration_s * sequence_.start.rate.hz())) +
                          rate_xml(sequence_.start.rate) + tag("start", item.start) +
                          tag("end", item.start + item.frames) + tag("in", item.in) +
                          tag("out", item.in + item.frames) + file_xml(item.file);
        if (track.channel >= 0)
            xml += tag("sourcetrack", tag("mediatype", "audio") + tag("trackindex", track.channel + 1));
        if (item.link) xml += links_[*item.link];
        return fmt::format("<clipitem id=\"{}\"{}>{}</clipitem>\n", track.item_id(index),
                           track.in_stereo_pair ? " premiereChannelType=\"stereo\"" : "", xml);
    }

    std::string track_xml(const XmlTrack& track) {
        std::string xml = "\n<track";
        if (track.in_stereo_pair) {
            xml +=
                fmt::format(R"( currentExplodedTrackIndex="{}" totalExplodedTrackCount="2" premiereTrackType="Stereo")",
                            track.channel);
        }
        xml += ">" + tag("name", escape_markup(track.name)) + "\n";
        for (std::size_t i = 0; i < track.track->items.size(); ++i) xml += item_xml(track, i);
        xml += flag("enabled", !track.track->muted) + flag("locked", false);
        if (track.in_stereo_pair) xml += tag("outputchannelindex", track.channel + 1);
        return xml + "</track>";
    }

    const Sequence& sequence_;
    std::vector<XmlTrack> video_;
    std::vector<XmlTrack> audio_;
    std::map<std::size_t, std::string> links_;
    std::set<std::size_t> described_;
};

}  // namespace

std::string fcp_xml_text(const Sequence& sequence) {
    return Writer(sequence).text();
}

}  // namespace fieldloom::clients::room
