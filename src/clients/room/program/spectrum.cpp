#include "fieldloom/clients/room/program/spectrum.hpp"

#include <fmt/core.h>

#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/clients/room/program/stem_feed.hpp"

namespace fieldloom::clients::room {
namespace {

using fieldloom::room::Window;

/// Reads the stems into the window as the spectrum needs them.
class SpectrumClient final : public host::Client {
public:
    SpectrumClient(const ProgramSetup& setup, const host::Schedule& schedule) {
        std::vector<std::string> names;
        for (const ProgramLane& lane : setup.lanes) {
            StemFeed& feed = feeds_.emplace_back(lane, setup.stems_start_s, setup.range.start_s);
            window_.add_stream(feed.describe(fmt::format("stem/{}", names.size()), {}, schedule.step_s));
            names.push_back(lane.name);
        }
        picture_.emplace(window_, names, extent_of(setup.format.width, setup.format.height), schedule);
    }

    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        for (std::size_t lane = 0; lane < feeds_.size(); ++lane) {
            feeds_[lane].fill(window_.streams()[lane], picture_->bridge().needs_until_s(frame_number));
        }
        picture_->bridge().map(frame_number, frame);
        picture_->claim(frame);
    }

private:
    std::vector<StemFeed> feeds_;
    Window window_;
    std::optional<SpectrumPicture> picture_;
};

}  // namespace

std::unique_ptr<host::Client> make_spectrum_client(const ProgramSetup& setup) {
    return std::make_unique<SpectrumClient>(setup, schedule_of(setup));
}

}  // namespace fieldloom::clients::room
