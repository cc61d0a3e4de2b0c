// "Fieldloom Program": the program, or one aligned camera.
#include "fieldloom/obs-plugin/picture_feed.hpp"
#include "fieldloom/obs-plugin/sources.hpp"

namespace fieldloom::obs {
namespace {

struct InGraphics {
    InGraphics() { obs_enter_graphics(); }
    ~InGraphics() { obs_leave_graphics(); }
};

/// OBS updates, ticks and draws a video source on its graphics thread.
class ProgramSource {
public:
    ProgramSource(obs_data_t* settings, obs_source_t* source) : panel(source) { update(settings); }

    ~ProgramSource() {
        const InGraphics graphics;
        feed_.reset();
        for (gs_texture_t* texture : textures_) gs_texture_destroy(texture);
    }

    void update(obs_data_t* settings) {
        const InGraphics graphics;
        feed_.emplace(
            FeedSetup{obs_data_get_string(settings, "bus"), obs_data_get_string(settings, "camera"),
                      obs_data_get_bool(settings, "shared_memory"), introduction()},
            [this](std::size_t which, bus::Size wanted) { return texture_name(textures_.at(which), wanted); });
    }

    void tick() {
        {
            const InGraphics graphics;
            feed_->update(1e-9 * static_cast<double>(obs_get_video_frame_time()));
        }
        // A blank source keeps its size, so that the scene's layout stays.
        if (const auto& shown = feed_->shown()) size = shown->size;
        std::vector<Panel::Choice> choices{{"", "Program"}};
        for (const std::string& camera : feed_->cameras()) choices.push_back({camera, "Camera: " + camera});
        panel.show(feed_->status(), std::move(choices));
    }

    void draw() const {
        if (const auto& shown = feed_->shown()) obs_source_draw(textures_.at(shown->texture), 0, 0, 0, 0, false);
    }

    Panel panel;
    std::atomic<bus::Size> size;

private:
    static unsigned texture_name(gs_texture_t*& texture, bus::Size wanted) {
        if (texture == nullptr || bus::Size{gs_texture_get_width(texture), gs_texture_get_height(texture)} != wanted) {
            gs_texture_destroy(texture);
            texture = gs_texture_create(wanted.width, wanted.height, GS_RGBA, 1, nullptr, 0);
        }
        return texture != nullptr ? *static_cast<unsigned*>(gs_texture_get_obj(texture)) : 0;
    }

    std::array<gs_texture_t*, 2> textures_{};
    std::optional<PictureFeed> feed_;
};

ProgramSource& of(void* data) {
    return *static_cast<ProgramSource*>(data);
}

}  // namespace

obs_source_info program_source() {
    obs_source_info info{};
    info.id = "fieldloom_program";
    info.type = OBS_SOURCE_TYPE_INPUT;
    info.output_flags = OBS_SOURCE_VIDEO | OBS_SOURCE_SRGB;
    info.icon_type = OBS_ICON_TYPE_CAMERA;
    info.get_name = [](void*) { return "Fieldloom Program"; };
    info.get_defaults = [](obs_data_t* settings) { obs_data_set_default_string(settings, "bus", bus::default_name); };
    info.create = [](obs_data_t* settings, obs_source_t* source) {
        void* made = nullptr;
        guarded([&] { made = new ProgramSource(settings, source); });
        return made;
    };
    info.destroy = [](void* data) { delete &of(data); };
    info.update = [](void* data, obs_data_t* settings) { guarded([&] { of(data).update(settings); }); };
    info.video_tick = [](void* data, float) { guarded([&] { of(data).tick(); }); };
    info.video_render = [](void* data, gs_effect_t*) { of(data).draw(); };
    info.get_width = [](void* data) { return of(data).size.load().width; };
    info.get_height = [](void* data) { return of(data).size.load().height; };
    info.get_properties = [](void* data) {
        obs_properties_t* properties = Panel::properties(data != nullptr ? &of(data).panel : nullptr, "camera", "Show");
        obs_properties_add_bool(properties, "shared_memory", "Always use shared memory (slower)");
        return properties;
    };
    return info;
}

}  // namespace fieldloom::obs
