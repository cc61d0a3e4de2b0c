#include "fieldloom/clients/room/mix/bed.hpp"

#include "fieldloom/audio/dsp/bed.hpp"
#include "fieldloom/audio/mix/mixdown.hpp"
#include "fieldloom/clients/room/mix/channel_reader.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::room {

namespace dsp = audio::dsp;

std::vector<std::filesystem::path> write_bed(const MixParts& mix, dsp::ChainSetup setup, const Timeline& timeline,
                                             OutputFolder& out) {
    constexpr std::size_t block_frames = 512 * dsp::step_size;
    constexpr std::int64_t late = audio::Limiter::latency;
    std::vector<std::vector<float>> parts(setup.sources.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
        setup.sources[i].in_mix = mix.plan.faders[i].open_s > 0;
        parts[i].resize(setup.sources[i].in_mix ? block_frames : 0);
    }
    dsp::Bed bed(setup);

    std::vector paths{out.claim("bed.wav"), out.claim("bed-stereo.wav")};
    assets::WavWriter bed_file(paths[0],
                               {timeline.sample_rate, 4, assets::WavEncoding::pcm24, timeline.time_reference});
    assets::WavWriter stereo_file(paths[1],
                                  {timeline.sample_rate, 2, assets::WavEncoding::pcm24, timeline.time_reference});
    std::vector<float> ambix(4 * block_frames);
    std::vector<float> stereo(2 * block_frames);
    const float gain = audio::db_to_amplitude(mix.gain_db);
    core::Progress progress("Placing the bed", static_cast<double>(timeline.frames + late));
    for (std::int64_t first = 0; first < timeline.frames + late; first += block_frames) {
        for (std::size_t i = 0; i < parts.size(); ++i) {
            std::ranges::fill(parts[i], 0.F);
            if (!parts[i].empty()) audio::add_through_fader(mix.plan, i, mix.read, mix.first_sample + first, parts[i]);
        }
        for (std::size_t at = 0; at < block_frames; at += dsp::step_size) {
            for (std::size_t i = 0; i < parts.size(); ++i) {
                if (parts[i].empty()) continue;
                dsp::Step part;
                for (std::size_t frame = 0; frame < part.size(); ++frame) part[frame] = gain * parts[i][at + frame];
                bed.add(i, part);
            }
            dsp::Bed::Channels channels;
            bed.finish(channels);
            for (std::size_t frame = 0; frame < dsp::step_size; ++frame) {
                for (std::size_t c = 0; c < 4; ++c) ambix[4 * (at + frame) + c] = channels[c][frame];
                for (std::size_t c = 0; c < 2; ++c) stereo[2 * (at + frame) + c] = channels[4 + c][frame];
            }
        }
        bed_file.write(within_file(ambix, 4 * (first - late), 4 * timeline.frames));
        stereo_file.write(within_file(stereo, 2 * (first - late), 2 * timeline.frames));
        progress.advance(block_frames);
    }
    bed_file.commit();
    stereo_file.commit();
    return paths;
}

}  // namespace fieldloom::clients::room
