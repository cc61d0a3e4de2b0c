#include "fieldloom/clients/optics/shared_painter.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace fieldloom::clients::optics {
namespace {

using fieldloom::optics::Picture;
using fieldloom::optics::Shot;

/// Pixels are dealt round in runs of this many, so that each rank gets some of the hard ones.
constexpr std::size_t run_pixels = 1024;

/// A request is this, and then the pixels' numbers. All ranks run one build, so values travel as their bytes.
struct Request {
    Shot shot;
    std::uint32_t width;
    std::uint32_t height;
    bool with_details;
};

template <class Value>
void append(std::string& message, const Value* values, std::size_t count = 1) {
    message.append(reinterpret_cast<const char*>(values), count * sizeof(Value));
}

template <class Value>
void take(std::string_view& message, Value* values, std::size_t count = 1) {
    std::memcpy(values, message.data(), count * sizeof(Value));
    message.remove_prefix(count * sizeof(Value));
}

/// Visits all that a painter writes for these pixels, in the order in which it travels.
template <class Visit>
void for_each_value(Picture& picture, std::span<const std::uint32_t> pixels, const Visit& visit) {
    for (const std::uint32_t pixel : pixels) {
        visit(&picture.radiance[pixel]);
        visit(&picture.unfinished[pixel]);
        if (!picture.details.empty()) visit(&picture.details[pixel]);
    }
}

}  // namespace

void SharedPainter::paint(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) {
    const std::size_t runs = (pixels.size() + run_pixels - 1) / run_pixels;
    std::vector<std::vector<std::uint32_t>> shares(std::clamp<std::size_t>(runs, 1, ranks_.count()));
    for (std::size_t run = 0; run < runs; ++run) {
        const auto dealt = pixels.subspan(run * run_pixels, std::min(run_pixels, pixels.size() - run * run_pixels));
        std::vector<std::uint32_t>& share = shares[run % shares.size()];
        share.insert(share.end(), dealt.begin(), dealt.end());
    }
    const Request request{shot, picture.width, picture.height, !picture.details.empty()};
    for (int rank = 1; rank < std::ssize(shares); ++rank) {
        std::string message;
        append(message, &request);
        append(message, shares[rank].data(), shares[rank].size());
        ranks_.send(rank, message);
    }
    own_.paint(shot, shares[0], picture);
    for (int rank = 1; rank < std::ssize(shares); ++rank) {
        const std::string reply = ranks_.receive(rank);
        std::string_view rest = reply;
        for_each_value(picture, shares[rank], [&](auto* value) { take(rest, value); });
    }
}

void SharedPainter::dismiss() {
    for (int rank = 1; rank < ranks_.count(); ++rank) ranks_.send(rank, "");
}

void paint_for_leader(ranks::Ranks& ranks, fieldloom::optics::Painter& painter) {
    std::optional<Picture> picture;
    for (std::string message = ranks.receive(0); !message.empty(); message = ranks.receive(0)) {
        std::string_view rest = message;
        Request request{};
        take(rest, &request);
        std::vector<std::uint32_t> pixels(rest.size() / sizeof(std::uint32_t));
        take(rest, pixels.data(), pixels.size());
        if (!picture) picture.emplace(request.width, request.height, request.with_details);
        painter.paint(request.shot, pixels, *picture);
        std::string reply;
        for_each_value(*picture, pixels, [&](const auto* value) { append(reply, value); });
        ranks.send(0, reply);
    }
}

}  // namespace fieldloom::clients::optics
