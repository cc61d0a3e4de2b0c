#include "fieldloom/assets/data/exr_writer.hpp"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIntAttribute.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <ImfStringAttribute.h>
#include <ImfThreading.h>

#include <Iex.h>

#include <fstream>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::assets {

void write_exr(const std::filesystem::path& destination, std::uint32_t width, std::uint32_t height,
               std::span<const ExrChannel> channels, int threads, const std::string& comment) {
    Imf::Header header(static_cast<int>(width), static_cast<int>(height));
    header.insert("format", Imf::IntAttribute(1));
    if (!comment.empty()) header.insert("comments", Imf::StringAttribute(comment));
    header.zipCompressionLevel() = 1;
    Imf::FrameBuffer slices;
    for (const ExrChannel& channel : channels) {
        const Imf::PixelType type = std::holds_alternative<const float*>(channel.first) ? Imf::FLOAT : Imf::UINT;
        const void* first = std::visit([](const void* value) { return value; }, channel.first);
        header.channels().insert(channel.name, Imf::Channel(type));
        slices.insert(channel.name, Imf::Slice::Make(type, first, header.dataWindow(), channel.pixel_bytes,
                                                     width * channel.pixel_bytes));
    }
    core::OutputFile file(destination);
    // The stream is ours, since OpenEXR's destructor keeps quiet about a failure to write the last bytes.
    std::ofstream stream(file.partial_path(), std::ios::binary);
    try {
        Imf::setGlobalThreadCount(threads > 1 ? threads : 0);
        Imf::StdOFStream wrapped(stream, destination.c_str());
        Imf::OutputFile writer(wrapped, header);
        writer.setFrameBuffer(slices);
        writer.writePixels(static_cast<int>(height));
    } catch (const Iex::BaseExc& problem) {
        if (!stream) core::fail_to_write(destination);
        throw core::Failure(problem.what());
    }
    stream.close();
    if (!stream) core::fail_to_write(destination);
    file.commit();
}

}  // namespace fieldloom::assets
