// patch_trial FILE RATE: compiles the text of FILE, given on standard input, and runs it on a second of loud noise
// and a second of silence. Prints what is wrong and exits 1, or exits 0.
#include <iostream>
#include <random>

#include "fieldloom/audio/dsp/patch.hpp"

namespace dsp = fieldloom::audio::dsp;

namespace {

bool stays_sane(dsp::Patch& patch, int sample_rate) {
    std::minstd_rand random;
    std::uniform_real_distribution<float> noise(-0.25F, 0.25F);
    for (int at = 0; at < 2 * sample_rate; at += dsp::step_size) {
        dsp::Step in{};
        dsp::Step out{};
        if (at < sample_rate) std::ranges::generate(in, [&] { return noise(random); });
        patch.process(in, out);
        if (!dsp::is_sane(out)) return false;
    }
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const int sample_rate = std::atoi(argv[2]);
    dsp::CompiledPatch result;
    fieldloom_compile_patch(argv[1], {std::istreambuf_iterator(std::cin), {}}, sample_rate, result);
    if (result.patch && !stays_sane(*result.patch, sample_rate)) {
        result.problem = std::string(argv[1]) + ": on noise or silence its output is not a number, or far too loud";
    }
    std::cout << result.problem;
    return result.problem.empty() ? 0 : 1;
}
