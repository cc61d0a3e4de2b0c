#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>

#include <Iex.h>

#include "fieldloom/assets/data/refusal.hpp"

namespace fieldloom::assets {
namespace {

std::vector<const char*> channels_to_read(const std::filesystem::path& path, const Imf::ChannelList& list) {
    const auto has = [&](const char* name) { return list.findChannel(name) != nullptr; };
    if (has("R") && has("G") && has("B")) {
        return has("A") ? std::vector{"R", "G", "B", "A"} : std::vector{"R", "G", "B"};
    }
    if (has("Y") && !has("RY")) return {"Y"};
    if (list.begin() == list.end() || ++list.begin() != list.end()) {
        refuse(path, "it has neither the channels R, G and B nor a single one");
    }
    return {list.begin().name()};
}

/// The format stores colour multiplied by alpha.
void straighten_alpha(std::vector<float>& values) {
    for (std::size_t pixel = 0; pixel < values.size(); pixel += 4) {
        const float alpha = values[pixel + 3];
        for (std::size_t channel = 0; channel < 3 && alpha > 0; ++channel) values[pixel + channel] /= alpha;
    }
}

}  // namespace

Array read_exr(const std::filesystem::path& path) {
    core::size_of_input(path);
    try {
        Imf::InputFile file(path.c_str());
        const Imath::Box2i window = file.header().dataWindow();
        const std::vector<const char*> names = channels_to_read(path, file.header().channels());
        const auto width = static_cast<std::size_t>(window.size().x) + 1;
        Array array{.shape = {static_cast<std::size_t>(window.size().y) + 1, width, names.size()}};
        array.values.resize(checked_count(path, array.shape));

        Imf::FrameBuffer slices;
        const std::size_t pixel_bytes = names.size() * sizeof(float);
        for (std::size_t channel = 0; channel < names.size(); ++channel) {
            slices.insert(names[channel], Imf::Slice::Make(Imf::FLOAT, &array.values[channel], window, pixel_bytes,
                                                           width * pixel_bytes));
        }
        file.setFrameBuffer(slices);
        file.readPixels(window.min.y, window.max.y);
        if (names.size() == 4) straighten_alpha(array.values);
        return array;
    } catch (const Iex::BaseExc& problem) {
        refuse(path, problem.what());
    }
}

}  // namespace fieldloom::assets
