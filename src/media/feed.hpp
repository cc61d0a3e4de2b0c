#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

#include "fieldloom/media/live_media.hpp"

namespace fieldloom::media {

/// MPEG-TS over SRT, or RTP.
struct FeedAddress {
    std::string url;            ///< srt:// or rtp://, with FFmpeg's options as its query.
    std::filesystem::path sdp;  ///< Or else, a description of an RTP session.

    /// The URL's host or the session's address. Throws core::BadInput unless there is one, and a port.
    std::string host() const;
};

struct FeedHandlers {
    /// Once the feed has shown what it holds. Null if that is no picture.
    std::function<void(const PacketFormat*)> on_open;
    std::function<void(const LiveSound&)> on_sound;
    std::function<void(const LivePicture&)> on_picture;
};

/// Waits for a sender, and hands over its first sound stream and first picture stream until it ends, is silent for
/// 2 s, or `stop` is requested. Returns why, in words for the user. RTP is received on the feed's host alone.
std::string receive_feed(const FeedAddress& address, const FeedHandlers& handlers, const std::stop_token& stop);

}  // namespace fieldloom::media
