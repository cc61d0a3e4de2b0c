// offsets REFERENCE OTHER...
//
// Prints where each sound file starts on the first one's clock, and how fast its own clock runs.
#include <cstdio>
#include <deque>
#include <fieldloom/audio/sync/synchronise.hpp>
#include <sndfile.hh>

namespace audio = fieldloom::audio;

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fputs("Usage: offsets REFERENCE OTHER...\n", stderr);
        return 2;
    }
    fieldloom::core::ScratchFile scratch(std::filesystem::temp_directory_path());
    std::deque<audio::AnalysisTrack> tracks;
    std::vector<audio::SyncInput> inputs;
    for (const char* path : std::span(argv + 1, argv + argc)) {
        SndfileHandle file(path);
        if (file.error() != 0) {
            std::fprintf(stderr, "%s: %s\n", path, file.strError());
            return 2;
        }
        const auto read = [&](std::span<float> samples) -> std::size_t {
            return file.readf(samples.data(), std::ssize(samples) / file.channels());
        };
        inputs.push_back({.track = &tracks.emplace_back(scratch, file.samplerate(), file.channels(), read)});
    }

    const char* const* path = argv;
    for (const audio::Placement& placement : audio::synchronise(inputs, 0)) {
        if (placement.status == audio::SyncStatus::unmatched) {
            std::printf("%s is unmatched\n", *++path);
        } else {
            std::printf("%s starts at %+.6f s and runs %+.2f ppm fast\n", *++path, placement.map.start_s(),
                        placement.map.drift_ppm());
        }
    }
}
