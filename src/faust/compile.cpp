#include <faust/dsp/llvm-dsp.h>
#include <fmt/core.h>

#include <atomic>

#include "fieldloom/audio/dsp/patch.hpp"

namespace fieldloom::faust {
namespace {

using audio::dsp::Step;
using Factory = std::unique_ptr<llvm_dsp_factory, decltype(&deleteDSPFactory)>;

class FaustPatch final : public audio::dsp::Patch {
public:
    FaustPatch(Factory factory, int sample_rate)
        : factory_(std::move(factory)), instance_(factory_->createDSPInstance()) {
        const auto fits = [](int channels) { return channels == 1 || channels == 2; };
        if (!fits(instance_->getNumInputs()) || !fits(instance_->getNumOutputs())) {
            throw std::runtime_error(fmt::format("'process' must have 1 or 2 inputs and outputs, not {} and {}",
                                                 instance_->getNumInputs(), instance_->getNumOutputs()));
        }
        is_stereo_ = instance_->getNumOutputs() == 2;
        instance_->init(sample_rate);
    }

    void process(const Step& in, Step& out) noexcept override {
        Step samples = in;
        Step right;
        std::array inputs{samples.data(), samples.data()};
        std::array outputs{out.data(), right.data()};
        instance_->compute(audio::dsp::step_size, inputs.data(), outputs.data());
        for (std::size_t i = 0; is_stereo_ && i < out.size(); ++i) out[i] = (out[i] + right[i]) / 2;
    }

private:
    Factory factory_;
    std::unique_ptr<llvm_dsp> instance_;
    bool is_stereo_ = false;
};

/// libfaust says "NAME : LINE : ERROR : WHAT", in later versions "NAME:LINE", at times followed by pages of the
/// expression.
std::string describe(const std::filesystem::path& file, std::string error) {
    constexpr std::size_t most_bytes = 600;
    constexpr std::string_view marker = "ERROR : ";
    error.resize(std::min(error.find_last_not_of(" \n") + 1, most_bytes));
    const std::string own = file.filename().string();
    const std::size_t found = error.find(marker);
    const std::string what = found == std::string::npos ? error : error.substr(found + marker.size());
    const std::size_t line = error.find_first_not_of(" :", own.size());
    if (error.starts_with(own) && line > own.size() && line != std::string::npos) {
        return fmt::format("{}:{}: {}", file.string(), std::atoi(&error[line]), what);
    }
    return fmt::format("{}: {}", file.string(), found == 0 || error.starts_with('?') ? what : error);
}

void compile(const std::filesystem::path& file, const std::string& source, int sample_rate,
             audio::dsp::CompiledPatch& result) {
    static const bool is_thread_safe = startMTDSPFactories();
    if (!is_thread_safe) throw std::runtime_error("libfaust did not start");
    // libfaust hands out the old code for a text that it has seen, even if an import has changed since.
    static std::atomic<int> count = 0;
    const std::string text = fmt::format("{}\n// {}\n", source, ++count);
    const std::string folder = std::filesystem::absolute(file).parent_path();
    // -ftz keeps subnormal numbers, which are slow, out of feedback loops.
    std::array arguments{"-I", folder.c_str(), "-ftz", "2"};
    std::string error;
    Factory factory(createDSPFactoryFromString(file.filename(), text, arguments.size(), arguments.data(), "", error),
                    deleteDSPFactory);
    if (!factory) {
        result.problem = describe(file, error);
        return;
    }
    for (const std::string& library : factory->getLibraryList()) result.imports.emplace_back(library);
    result.patch = std::make_unique<FaustPatch>(std::move(factory), sample_rate);
}

}  // namespace
}  // namespace fieldloom::faust

void fieldloom_compile_patch(const std::filesystem::path& file, const std::string& source, int sample_rate,
                             fieldloom::audio::dsp::CompiledPatch& result) noexcept {
    try {
        fieldloom::faust::compile(file, source, sample_rate, result);
    } catch (const std::exception& problem) {
        result.problem = fmt::format("{}: {}", file.string(), problem.what());
    }
}
