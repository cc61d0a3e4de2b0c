#include "fieldloom/clients/rig/live/show.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <list>
#include <thread>

#include "fieldloom/clients/rig/codecs.hpp"
#include "fieldloom/clients/rig/field/field_watch.hpp"
#include "fieldloom/clients/rig/inputs/inputs.hpp"
#include "fieldloom/clients/rig/live/monitor.hpp"
#include "fieldloom/clients/rig/live/narrator.hpp"
#include "fieldloom/clients/rig/live/obs_output.hpp"
#include "fieldloom/clients/rig/live/options.hpp"
#include "fieldloom/clients/rig/live/papers.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/room/live/simulation.hpp"
#include "fieldloom/room/live/worker.hpp"

namespace fieldloom::clients::rig {
namespace {

using namespace fieldloom::room;

constexpr double pacing_interval_s = 0.002;
constexpr double timing_interval_s = 0.01;
constexpr double writing_interval_s = 0.05;
constexpr double telling_interval_s = 0.25;
constexpr double longest_catch_up_s = 0.15;  // Frames that are older are not made.
constexpr double simulated_source_s = 0.03;  // Building one takes less, so that its time begins once it is there.
constexpr double simulated_start_s = 1000;

std::uint64_t frames_since_midnight(int sample_rate) {
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    const auto whole = static_cast<std::time_t>(now.count());
    std::tm local{};
    localtime_r(&whole, &local);
    return std::llround((local.tm_hour * 3600 + local.tm_min * 60 + local.tm_sec + std::fmod(now.count(), 1)) *
                        sample_rate);
}

/// One run of the live room.
class Show {
public:
    explicit Show(const LiveOptions& options);

    core::ExitCode run();

private:
    void start();
    void run_in_real_time();
    void run_fastest();
    void advance_inputs(double host_s);
    void make_frame(std::uint64_t number);
    void make_frames(double now_s, bool thorough);
    void note_pictures();
    void attend();
    core::ExitCode finish_recording();

    const LiveOptions& options_;
    const Rig& rig_;
    std::optional<audio::RigCalibration> calibration_;
    Engine engine_;
    std::unique_ptr<Output> pipewire_;
    std::optional<ObsOutput> obs_;
    std::optional<Recording> recording_;
    std::optional<FieldWatch> field_;
    std::vector<std::unique_ptr<FileInput>> files_;
    std::optional<SimulatedRig> simulation_;
    std::unique_ptr<Input> devices_;
    std::optional<Papers> papers_;  ///< There whenever the recording is, once that has begun.

    std::optional<Program> program_;
    std::optional<Monitor> monitor_;
    Window unseen_window_;  ///< Takes what arrives when there is no program.
    std::uint64_t next_frame_ = 0;
    Narrator narrator_;
    Status status_;
    double next_telling_s_ = 0;
    bool has_lost_picture_ = false;
    bool has_told_failure_ = false;
};

Show::Show(const LiveOptions& options)
    : options_(options),
      rig_(options.rig),
      calibration_(audio::load_calibration(rig_.path, rig_.calibration)),
      engine_(rig_, calibration_),
      unseen_window_(rig_.window_s) {
    if (options.bus) engine_.add_output(obs_.emplace(*options.bus, rig_.sample_rate));
    if (rig_.outputs.pipewire) engine_.add_output(*(pipewire_ = open_pipewire_outputs(rig_)));
    if (!options.out.empty()) recording_.emplace(rig_, engine_, options.video);
    for (const RigSource& source : rig_.sources) {
        if (source.kind == SourceKind::file) files_.push_back(codecs().open_file(source, engine_));
    }
    if (rig_.field.enabled) field_.emplace(rig_, engine_, calibration_.value_or(audio::RigCalibration()));
    if (options.seconds) engine_.end_at(*options.seconds);
    const bool is_watched = obs_ || options.watch || (field_ && field_->has_cameras());
    if (!options.video || (options.headless && !is_watched && !recording_)) return;
    if (!options.headless) host::add_fonts(core::program_prefix() / "share/fieldloom/fonts");
    program_.emplace(rig_, engine_, options.vulkan);
    if (!options.headless)
        monitor_.emplace(rig_.path.stem().string() + " - Fieldloom", *program_, field_ ? &*field_ : nullptr);
    program_->warm_up();
}

void Show::start() {
    const bool is_simulated = has_source(rig_, SourceKind::simulated);
    const LoudspeakerFeed calls = engine_.loudspeaker_feed();
    devices_ = open_inputs(
        rig_, engine_, [this] { return engine_.status(); }, calls);
    if (recording_) {
        papers_.emplace(Run{rig_, engine_, *recording_, calibration_ ? calibration_->id : "",
                            frames_since_midnight(rig_.sample_rate), obs_ ? &*obs_ : nullptr,
                            field_ ? &*field_ : nullptr});
        note_pictures();
        recording_->begin(options_.out, papers_->time_reference(), [this] { papers_->write(false); });
    }

    const double building_s = is_simulated ? simulated_source_s * static_cast<double>(rig_.sources.size() + 4) : 0;
    const double host_s = rig_.pace == Pace::fastest ? simulated_start_s : host_time_s() + building_s;
    engine_.start(host_s);
    for (const auto& file : files_) file->start(host_s);
    if (is_simulated) simulation_.emplace(rig_, engine_, calls, host_s);
    core::log(core::Severity::note, fmt::format("every output is {:.0f} ms behind the room{}", 1000 * rig_.delay_s,
                                                calibration_ ? "; calibration " + calibration_->id : ""));
}

void Show::advance_inputs(double host_s) {
    bool goes_on = files_.size() < rig_.sources.size() || rig_.server.enabled;
    for (const auto& file : files_) goes_on |= file->advance_to(host_s);
    if (simulation_) simulation_->advance_to(host_s);
    if (!goes_on) engine_.end_at(engine_.finished_s() + rig_.delay_s);
}

void Show::make_frame(std::uint64_t number) {
    Program& program = program_.value();
    program.step(number);
    next_frame_ = number + 1;
    if (obs_) obs_->show(program, static_cast<double>(number) / rig_.program.fps);
    if (field_) field_->attend(program);
    if (options_.watch) options_.watch(program);
    if (!recording_) return;
    std::deque<Film>& films = recording_->films();
    films.front().add(number, program.picture());
    for (std::size_t camera = 0; camera < recording_->cameras().size(); ++camera) {
        Film& film = films[camera + 1];
        film.add(number, program.picture_of(recording_->cameras()[camera],
                                            files::extent_of(film.format().width, film.format().height)));
    }
}

/// One frame that is due, or all of them if `thorough`.
void Show::make_frames(double now_s, bool thorough) {
    const auto due = static_cast<std::uint64_t>(std::ceil(now_s * rig_.program.fps - 1e-6));
    if (next_frame_ >= due) return;
    const bool is_behind = static_cast<double>(due - next_frame_ - 1) > longest_catch_up_s * rig_.program.fps;
    if (is_behind && rig_.pace == Pace::real_time) next_frame_ = due - 1;
    try {
        do {
            make_frame(next_frame_);
        } while (next_frame_ < due && thorough);
        if (monitor_ && next_frame_ == due) monitor_->show(status_);
    } catch (const std::exception& failure) {
        has_lost_picture_ = true;
        core::log(core::Severity::error,
                  fmt::format("the picture has stopped, and the sound goes on: {}", failure.what()));
    }
}

void Show::note_pictures() {
    if (!papers_ || !program_) return;
    papers_->note({program_->cameras(), program_->director().cuts(), program_->record(),
                   monitor_ ? std::optional(monitor_->record()) : std::nullopt});
}

/// The main thread's round.
void Show::attend() {
    const bool has_ended = engine_.has_ended();
    const double now_s = engine_.finished_s();
    if (!program_) engine_.fill(unseen_window_);
    if (obs_ && (!program_ || has_lost_picture_) && now_s > 0) obs_->keep_time(now_s);
    if (program_ && !has_lost_picture_) make_frames(now_s, has_ended || rig_.pace == Pace::fastest);

    if (now_s >= next_telling_s_ || has_ended) {
        next_telling_s_ = now_s + telling_interval_s;
        status_ = engine_.status();
        narrator_.tell(status_);
        note_pictures();
    }

    // What has been heard is still on its way, and belongs in the recording.
    if (core::stop_requested() || (monitor_ && monitor_->closed())) engine_.end_at(now_s + rig_.delay_s);
    if (recording_ && !has_told_failure_ && !recording_->failure().empty()) {
        has_told_failure_ = true;
        core::log(core::Severity::error, fmt::format("the recording has stopped: {}", recording_->failure()));
        if (!pipewire_ && !monitor_ && !obs_) engine_.end_at(now_s);
    }
}

void Show::run_in_real_time() {
    std::list<Worker> workers;
    const auto every = [&](const char* name, double interval_s, std::function<void(double)> job) {
        workers.emplace_back(name, Worker::Urgency::ordinary, [interval_s, job = std::move(job)](double host_s) {
            job(host_s);
            return host_s + interval_s;
        });
    };
    workers.emplace_back("audio", Worker::Urgency::audio, [this](double host_s) {
        const double next_s = engine_.pump(host_s);
        return engine_.has_ended() ? host_s + timing_interval_s : std::min(next_s, host_s + timing_interval_s);
    });
    every("timing", timing_interval_s, [this](double) { engine_.keep_time(); });
    if (field_) every("fusing", writing_interval_s, [this](double) { field_->work(); });
    if (simulation_ || !files_.empty()) {
        // Simulated devices are as punctual as real ones, but a decoder must not hold a core against everything.
        workers.emplace_back("playing", files_.empty() ? Worker::Urgency::audio : Worker::Urgency::ordinary,
                             [this](double host_s) {
                                 advance_inputs(host_s);
                                 return host_s + pacing_interval_s;
                             });
    }
    if (recording_) {
        for (const auto& chore : recording_->chores())
            every("recording", writing_interval_s, [chore](double) { chore(); });
        workers.emplace_back("papers", Worker::Urgency::ordinary,
                             [this](double host_s) { return papers_->keep(host_s); });
    }
    while (!engine_.has_ended()) {
        for (const Worker& worker : workers) worker.check();
        attend();
        const double wait_s = program_ && !has_lost_picture_
                                  ? static_cast<double>(next_frame_) / rig_.program.fps - engine_.finished_s()
                                  : 1;
        if (wait_s >= 0) std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(wait_s, 0.001, 0.02)));
    }
}

void Show::run_fastest() {
    const auto chores = recording_ ? recording_->chores() : std::vector<std::function<void()>>();
    double next_papers_s = 0;
    double next_writing_s = 0;
    double next_timing_s = 0;
    for (double host_s = simulated_start_s; !engine_.has_ended();) {
        advance_inputs(host_s);
        const double next_s = engine_.pump(host_s);
        if (host_s >= next_timing_s) {
            next_timing_s = host_s + timing_interval_s;
            engine_.keep_time();
            attend();
            if (field_) field_->work();
        }
        if (host_s >= next_writing_s) {
            next_writing_s = host_s + 4 * writing_interval_s;
            for (const auto& chore : chores) chore();
            if (papers_ && host_time_s() >= next_papers_s) next_papers_s = papers_->keep(host_time_s());
        }
        host_s = std::clamp(next_s, host_s + 1e-6, host_s + timing_interval_s);
    }
}

core::ExitCode Show::run() {
    start();
    rig_.pace == Pace::fastest ? run_fastest() : run_in_real_time();
    engine_.keep_time();
    attend();
    // The terminal may be gone, and that must not keep the files from being finished.
    const bool prints_data = options_.inspect || options_.watch;
    for (const SourceStatus& source : status_.sources)
        std::fputs((describe_source(source) + '\n').c_str(), prints_data ? stderr : stdout);
    const core::ExitCode code = finish_recording();
    if (options_.inspect) fmt::print("{}\n", core::to_json(fusion::inspect(field_->document(), *options_.inspect)));
    return code;
}

core::ExitCode Show::finish_recording() {
    const core::ExitCode outcome = has_lost_picture_ ? core::ExitCode::partial : core::ExitCode::done;
    if (!recording_) return outcome;

    recording_->finish();
    try {
        papers_->write(true);
        if (field_ && program_ && options_.vulkan)
            write_field_picture(field_->fullest_field(), recording_->folder() / "field.png");
    } catch (const core::Failure&) {
        if (recording_->failure().empty()) throw;
    }
    if (recording_->failure().empty()) return outcome;
    if (!has_told_failure_) throw core::Failure(recording_->failure());
    return pipewire_ || monitor_ || obs_ ? core::ExitCode::partial : core::ExitCode::failed;
}

}  // namespace

core::ExitCode run_show(const LiveOptions& options) {
    return Show(options).run();
}

}  // namespace fieldloom::clients::rig
