#include "fieldloom/obs-plugin/picture_feed.hpp"

#include <algorithm>

#include "fieldloom/obs-plugin/gl_import.hpp"

namespace fieldloom::obs {
namespace {

/// A copy takes well under a millisecond. On a GPU too busy for it, the picture comes a frame later instead.
constexpr double copy_patience_s = 0.003;
constexpr double last_copy_patience_s = 5;
/// A shorter stall holds the last picture, which looks better than a blink.
constexpr double longest_still_s = 3;

}  // namespace

PictureFeed::PictureFeed(FeedSetup setup, Textures textures)
    : setup_(std::move(setup)),
      textures_(std::move(textures)),
      consumer_(setup_.bus, [this](const bus::Catalogue& catalogue) { return choose(catalogue); }) {}

PictureFeed::~PictureFeed() {
    if (fence_ == nullptr) return;
    // A software driver would go on reading the slot after its memory is unmapped.
    is_reached(fence_, last_copy_patience_s);
    drop_fence(fence_);
}

std::optional<bus::Request> PictureFeed::choose(const bus::Catalogue& catalogue) {
    cameras_ = catalogue.setup().cameras;
    bus::Request request = setup_.introduction;
    const auto camera = std::ranges::find(cameras_, setup_.camera);
    found_s_ = bus::now_s();
    lacks_camera_ = !setup_.camera.empty() && camera == cameras_.end();
    if (lacks_camera_) return std::nullopt;
    request.feed = setup_.camera.empty() ? 0 : 1 + (camera - cameras_.begin());
    request.fallback = std::exchange(has_import_failed_, false) ? bus::Fallback::import_failed
                       : setup_.avoids_images                   ? bus::Fallback::chosen
                                                                : obstacle_to_import(catalogue.gpu());
    return request;
}

void PictureFeed::update(double time_s) {
    consumer_.attend();
    if (const auto& attachment = consumer_.attachment()) cameras_ = attachment->catalogue.setup().cameras;
    if (copying_) finish_copy(time_s);
    if (!copying_ && (copying_ = consumer_.claim(time_s))) {
        const unsigned texture = textures_(spare_texture_, copying_->memory->message.size);
        if (texture != 0 && start_copy(*copying_, texture)) {
            finish_copy(time_s);
        } else {
            has_import_failed_ = copying_->attachment->request.transport() == bus::Transport::shared_image;
            copying_.reset();
            consumer_.detach();
        }
    }
    if (!consumer_.attachment() || time_s - shown_since_s_ > longest_still_s) shown_.reset();
}

bool PictureFeed::start_copy(const bus::Claim& claim, unsigned texture) {
    // OpenGL has taken the pixels when the call returns, so they need no fence.
    if (claim.attachment->request.transport() == bus::Transport::shared_memory) {
        return copy_pixels(*claim.memory, texture);
    }
    if (!copy_image(*claim.memory, texture)) return false;
    fence_ = make_fence();
    return true;
}

void PictureFeed::finish_copy(double time_s) {
    if (fence_ != nullptr) {
        if (!is_reached(fence_, copy_patience_s)) return;
        drop_fence(std::exchange(fence_, nullptr));
    }
    if (consumer_.release(*copying_)) {
        shown_ = {std::exchange(spare_texture_, 1 - spare_texture_), copying_->memory->message.size, copying_->frame};
        shown_since_s_ = time_s;
    }
    copying_.reset();
}

std::string PictureFeed::status() const {
    // A producer that turns this source away is asked again and again, and the status must not flicker with that.
    if (!consumer_.attachment() && bus::now_s() - found_s_ > 1) return consumer_.problem();
    if (lacks_camera_) return "Fieldloom has no camera '" + setup_.camera + "'.";
    if (!shown_) return "Fieldloom is sending this source no picture.";
    const bus::Fallback fallback = consumer_.attachment()->request.fallback;
    if (fallback == bus::Fallback::none) return "Receiving shared GPU images.";
    return std::string("Receiving through shared memory, since ") + describe(fallback) + ".";
}

}  // namespace fieldloom::obs
