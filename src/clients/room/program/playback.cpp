#include "fieldloom/clients/room/program/playback.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <thread>

#include "fieldloom/bus/layout.hpp"
#include "fieldloom/clients/room/mix/channel_reader.hpp"
#include "fieldloom/clients/room/program/camera_feed.hpp"
#include "fieldloom/clients/room/program/cameras.hpp"
#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/host/publisher.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr double sound_lead_s = 1;  // A stall of the pictures that is shorter does not reach the sound.
constexpr std::int64_t block_frames = 4096;
/// The first picture stands for so long, while OBS attaches and the bus's clock settles, so that no word is lost.
constexpr double pre_roll_s = 2;
constexpr double tail_s = 0.3;
constexpr double receipt_interval_s = 1;

/// Reads the sounds from disk, a little ahead of the picture. Room time is the timeline's, from the stems' start.
class SoundPlayer {
public:
    SoundPlayer(const Shoot& shoot, const MixRecord& record, const ProgramSetup& setup, host::Publisher& publisher)
        : publisher_(publisher),
          rate_(shoot.timeline.sample_rate),
          next_(std::llround((setup.range.start_s - setup.stems_start_s) * rate_)),
          end_(std::llround((setup.range.end_s - setup.stems_start_s) * rate_)) {
        add_whole({"mix", bus::SoundKind::mix, 2}, setup.mix);
        if (!record.bed.empty()) add_whole({"bed", bus::SoundKind::bed, 4}, record.bed);
        for (std::size_t index = 0; index < shoot.microphones.size(); ++index) {
            const Microphone& microphone = shoot.microphones[index];
            if (const std::filesystem::path& processed = record.microphones[index].processed; !processed.empty()) {
                add_whole({microphone.name}, processed);
            } else if (const auto sound = publisher.add_sound({microphone.name})) {
                ChannelReader& stem =
                    stems_.try_emplace(microphone.stem, shoot.stems[microphone.stem].path).first->second;
                channels_.push_back({*sound, stem, microphone.channel});
            }
        }
    }

    void play_until(double room_s) {
        for (std::int64_t frames = 0; next_ < end_ && static_cast<double>(next_) < room_s * rate_; next_ += frames) {
            frames = std::min(block_frames, end_ - next_);
            for (auto& [sound, file] : wholes_) {
                samples_.resize(frames * file.channels());
                file.read(next_, samples_);
                publisher_.play(sound, next_, samples_);
            }
            samples_.resize(frames);
            for (const Channel& each : channels_) {
                each.stem.read(each.channel, next_, samples_);
                publisher_.play(each.sound, next_, samples_);
            }
        }
    }

private:
    struct Channel {
        std::size_t sound;
        ChannelReader& stem;
        int channel;
    };

    void add_whole(const bus::Sound& sound, const std::filesystem::path& path) {
        if (const auto number = publisher_.add_sound(sound)) wholes_.try_emplace(*number, path);
    }

    host::Publisher& publisher_;
    int rate_;
    std::int64_t next_;
    std::int64_t end_;
    std::map<std::size_t, assets::WavReader> wholes_;
    std::map<std::size_t, ChannelReader> stems_;
    std::vector<Channel> channels_;
    std::vector<float> samples_;
};

/// One camera by itself, which is decoded only while somebody watches it.
class CameraPlayer {
public:
    CameraPlayer(const Shoot& shoot, std::size_t camera, const ProgramSetup& setup)
        : shoot_(shoot), camera_(camera), setup_(setup), schedule_(schedule_of(setup)) {}

    void show(host::Publisher& publisher, std::uint64_t frame, double room_s) {
        const double time_s = schedule_.start_s + static_cast<double>(frame) * schedule_.step_s;
        const bool records = std::ranges::any_of(shoot_.cameras[camera_].clips, [&](std::size_t clip) {
            const audio::TimeMap& map = shoot_.clips[clip].picture_map;
            return time_s + schedule_.step_s > map.start_s() && time_s < map.end_s();
        });
        if (!records || !publisher.is_watched(camera_)) return feed_.reset();
        if (!feed_) {
            feed_.emplace(shoot_, std::vector<Cut>{{{time_s, setup_.range.end_s}, camera_}}, setup_.format, time_s,
                          schedule_.frames - frame);
            next_ = frame;
        }
        for (; next_ <= frame; ++next_) shown_ = feed_->next();
        if (!shown_) return;
        publisher.show_camera(
            camera_,
            host::packed_nv12(shown_->picture.nv12->data(), extent_of(setup_.format.width, setup_.format.height)),
            room_s);
    }

private:
    const Shoot& shoot_;
    std::size_t camera_;
    const ProgramSetup& setup_;
    host::Schedule schedule_;
    std::optional<CameraFeed> feed_;
    std::uint64_t next_ = 0;
    std::optional<OnAir> shown_;
};

}  // namespace

PlaybackFolder::PlaybackFolder(const std::string& bus) : path_(core::state_home() / "playback" / bus) {
    create_directories(path_.parent_path());
    lock_ = core::try_lock(path_.string() + ".lock");
    if (!lock_)
        throw core::BadInput(fmt::format("another Fieldloom plays on the bus '{}'; give this one --bus NAME", bus));
    remove_all(path_);
}

PlaybackFolder::~PlaybackFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

void play_to_obs(const Shoot& shoot, const PlaybackSetup& setup, Receipt& receipt) {
    const ProgramSetup& program = setup.program;
    const host::Schedule schedule = schedule_of(program);
    core::catch_stop_signals();
    gpu::Device device;
    host::Publisher publisher(device, {setup.bus, static_cast<std::uint32_t>(shoot.timeline.sample_rate)});
    SoundPlayer sound(shoot, receipt.mix, program, publisher);

    std::unique_ptr<host::Client> client;
    std::deque<CameraPlayer> cameras;
    if (setup.video) {
        client = make_program_client(shoot, receipt.edit, program);
        for (const Camera& camera : shoot.cameras) {
            publisher.add_camera(camera.name);
            cameras.emplace_back(shoot, cameras.size(), program);
        }
    }
    std::optional<render::Picture> drawn;  // It lasts until the next step.
    host::FileView view(program_view(program.lanes.size(), extent_of(program.format.width, program.format.height)),
                        [&](const render::Picture& picture) { drawn = picture; });
    if (client) view.step(*client, 0, schedule.start_s);

    Playback& record = receipt.playback.emplace();
    const auto save_receipt = [&] {
        if (client) record.program = record_of(view.run());
        record.obs = core::to_json(publisher.receipt());
        setup.save_receipt();
    };
    core::Progress progress("Playing to OBS", static_cast<double>(schedule.frames));
    const auto frames = static_cast<std::int64_t>(schedule.frames);
    const double start_s = bus::now_s() + pre_roll_s;
    const auto frame_due = [&] { return std::llround(std::floor((bus::now_s() - start_s) / schedule.step_s)); };
    double receipt_due_s = 0;
    for (std::int64_t frame = frame_due(); frame < frames && !core::stop_requested();) {
        const double played_s = static_cast<double>(frame) * schedule.step_s;
        const double room_s = program.range.start_s - program.stems_start_s + played_s;
        sound.play_until(room_s - std::min(played_s, 0.0) + sound_lead_s);
        // Drawn before it is due, so that the time it takes does not show in the bus's clock.
        if (client && frame > 0) view.step(*client, frame, schedule.start_s + played_s);
        std::this_thread::sleep_for(std::chrono::duration<double>(start_s + played_s - bus::now_s()));
        drawn ? publisher.show(*drawn, room_s) : publisher.keep_time(room_s);
        for (CameraPlayer& camera : cameras) camera.show(publisher, std::max<std::int64_t>(frame, 0), room_s);

        const std::int64_t next = std::min(std::max<std::int64_t>(frame + 1, frame_due()), frames);
        const std::int64_t passed =
            std::max<std::int64_t>(next, 0) - std::max<std::int64_t>(std::exchange(frame, next), 0);
        progress.advance(static_cast<double>(passed));
        record.late_frames += std::max<std::int64_t>(passed - 1, 0);
        record.played_s = static_cast<double>(std::max<std::int64_t>(frame, 0)) * schedule.step_s;
        if (bus::now_s() < receipt_due_s) continue;
        receipt_due_s = bus::now_s() + receipt_interval_s;
        save_receipt();
    }
    save_receipt();
    if (!core::stop_requested()) std::this_thread::sleep_for(std::chrono::duration<double>(tail_s));
}

}  // namespace fieldloom::clients::room
