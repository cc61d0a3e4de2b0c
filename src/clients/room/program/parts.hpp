#pragma once

#include <span>
#include <string>
#include <vector>

#include "fieldloom/clients/room/program/record.hpp"
#include "fieldloom/host/file_run.hpp"
#include "fieldloom/host/text_image.hpp"
#include "fieldloom/room/bridge.hpp"
#include "fieldloom/room/spectrum_stage.hpp"

// What the program of files and the live one have in common. None of it calls FFmpeg.
namespace fieldloom::clients::room {

inline evidence::Extent extent_of(int width, int height) {
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

/// The spectra of a window's streams, and their names.
class SpectrumPicture {
public:
    /// There is a name for each stream. The window must outlive the picture, and its streams stay as they are.
    SpectrumPicture(const fieldloom::room::Window& window, std::span<const std::string> names, evidence::Extent size,
                    const host::Schedule& schedule);

    fieldloom::room::Bridge& bridge() { return bridge_; }
    const evidence::Camera& camera() const { return stage_.camera; }
    /// Shows what the bridge has put in the frame.
    void claim(evidence::Frame& frame) const;

private:
    struct Name {
        std::string key;
        host::TextImage image;
    };

    fieldloom::room::SpectrumStage stage_;
    fieldloom::room::Bridge bridge_;
    std::vector<Name> names_;
};

/// States a black picture, which needs no GPU.
class BlackClient final : public host::Client {
public:
    explicit BlackClient(evidence::Extent size);

    void state(std::uint64_t frame_number, evidence::Frame& frame) override;

private:
    evidence::Extent size_;
    std::vector<std::uint8_t> nv12_;
};

/// Puts that camera on air, if the frame has its intent.
void claim_camera(evidence::Key camera, evidence::Frame& frame);

/// Throws core::Failure, with what to install, unless a Vulkan driver can draw, and BadInput if none is allowed.
void require_spectrum_device(bool vulkan_allowed);

/// If it cannot, it warns that the program is black where there is no camera.
bool can_draw_spectrum(bool vulkan_allowed);

/// The view of a program whose spectrum has one or more lanes.
render::ViewSetup program_view(std::size_t lanes, evidence::Extent size);

ProgramRecord record_of(const host::FileRun& run);

}  // namespace fieldloom::clients::room
