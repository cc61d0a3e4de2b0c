// Runs real libobs with the plugin, without OBS's window. Usage: libobs_host PLUGIN WIDTH HEIGHT FPS RATE CHANNELS
// It obeys one JSON object a line from standard input, and answers each with a line on standard output:
//   {"add": NAME, "id": ID, "settings": {...}, "track": 0 to 5, "volume": GAIN}    {"remove": NAME}
//   {"update": NAME, "settings": {...}}    {"describe": NAME}    {"record": FOLDER, "frames": N}
// A recording is a file for the video and one for each track: records of a timestamp, then BGRA or planar floats.
#include <X11/Xlib.h>
#include <obs-nix-platform.h>
#include <obs.h>
#include <util/base.h>
#include <util/platform.h>

#include <array>
#include <atomic>
#include <fstream>
#include <iostream>
#include <obs.hpp>

namespace {

obs_video_info video{};
std::size_t channels = 0;
std::atomic<long long> frames_to_record = 0;

void write_record(void* file, std::uint64_t timestamp, std::uint8_t* const* planes, std::size_t count,
                  std::size_t bytes) {
    auto& stream = *static_cast<std::ofstream*>(file);
    stream.write(reinterpret_cast<const char*>(&timestamp), sizeof timestamp);
    for (std::size_t plane = 0; plane < count; ++plane)
        stream.write(reinterpret_cast<const char*>(planes[plane]), bytes);
}

void take_video(void* file, video_data* frame) {
    write_record(file, frame->timestamp, frame->data, 1, std::size_t{frame->linesize[0]} * video.output_height);
    --frames_to_record;
}

void take_audio(void* file, std::size_t /*track*/, audio_data* block) {
    write_record(file, block->timestamp, block->data, channels, block->frames * sizeof(float));
}

void record(const std::string& folder, long long frames) {
    std::ofstream pictures(folder + "/video");
    std::array<std::ofstream, MAX_AUDIO_MIXES> tracks;
    frames_to_record = frames;
    for (std::size_t track = 0; track < tracks.size(); ++track) {
        tracks[track].open(folder + "/track" + std::to_string(track));
        audio_output_connect(obs_get_audio(), track, nullptr, take_audio, &tracks[track]);
    }
    obs_add_raw_video_callback(nullptr, take_video, &pictures);
    while (frames_to_record > 0) os_sleep_ms(10);
    obs_remove_raw_video_callback(take_video, &pictures);
    for (std::size_t track = 0; track < tracks.size(); ++track) {
        audio_output_disconnect(obs_get_audio(), track, take_audio, &tracks[track]);
    }
}

void describe(obs_source_t* source, obs_data_t* answer) {
    obs_properties_t* properties = obs_source_properties(source);
    obs_data_set_int(answer, "width", obs_source_get_width(source));
    obs_data_set_int(answer, "height", obs_source_get_height(source));
    obs_data_set_string(answer, "status", obs_property_description(obs_properties_get(properties, "status")));
    obs_property_t* list = obs_properties_first(properties);
    const OBSDataAutoRelease choices = obs_data_create();
    for (std::size_t i = 0; i < obs_property_list_item_count(list); ++i) {
        obs_data_set_string(choices, obs_property_list_item_name(list, i), obs_property_list_item_string(list, i));
    }
    obs_data_set_obj(answer, "choices", choices);
    obs_properties_destroy(properties);
}

void obey(obs_scene_t* scene, obs_data_t* order, obs_data_t* answer) {
    const auto has = [&](const char* key) { return obs_data_has_user_value(order, key); };
    const auto item = [&](const char* key) { return obs_scene_find_source(scene, obs_data_get_string(order, key)); };
    const OBSDataAutoRelease settings = obs_data_get_obj(order, "settings");
    if (has("add")) {
        const OBSSourceAutoRelease source =
            obs_source_create(obs_data_get_string(order, "id"), obs_data_get_string(order, "add"), settings, nullptr);
        obs_source_set_audio_mixers(source, 1U << obs_data_get_int(order, "track"));
        if (has("volume")) obs_source_set_volume(source, static_cast<float>(obs_data_get_double(order, "volume")));
        obs_scene_add(scene, source);
    }
    if (has("remove")) obs_sceneitem_remove(item("remove"));
    if (has("update")) obs_source_update(obs_sceneitem_get_source(item("update")), settings);
    if (has("describe")) describe(obs_sceneitem_get_source(item("describe")), answer);
    if (has("record")) record(obs_data_get_string(order, "record"), obs_data_get_int(order, "frames"));
    obs_data_set_int(answer, "lagged", obs_get_lagged_frames() + video_output_get_skipped_frames(obs_get_video()));
}

bool load(const char* path) {
    obs_module_t* module = nullptr;
    return obs_open_module(&module, path, "/nonexistent") == MODULE_SUCCESS && obs_init_module(module);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 7) return 2;
    base_set_log_handler(
        [](int /*level*/, const char* format, va_list arguments, void*) {
            std::vfprintf(stderr, format, arguments);
            std::fputc('\n', stderr);
        },
        nullptr);
    const auto number = [&](int word) { return static_cast<std::uint32_t>(std::atoi(argv[word])); };
    video = {"libobs-opengl", number(4), 1, number(2), number(3), number(2), number(3), VIDEO_FORMAT_BGRA};
    channels = number(6);
    const obs_audio_info audio{number(5), static_cast<speaker_layout>(channels)};
    obs_set_nix_platform(OBS_NIX_PLATFORM_X11_EGL);
    obs_set_nix_platform_display(XOpenDisplay(nullptr));
    if (!obs_startup("en-US", nullptr, nullptr) || !obs_reset_audio(&audio) ||
        obs_reset_video(&video) != OBS_VIDEO_SUCCESS || !load(argv[1])) {
        return 1;
    }
    {
        const OBSSceneAutoRelease scene = obs_scene_create("scene");
        obs_set_output_source(0, obs_scene_get_source(scene));
        for (std::string line; std::getline(std::cin, line);) {
            const OBSDataAutoRelease order = obs_data_create_from_json(line.c_str());
            const OBSDataAutoRelease answer = obs_data_create();
            obey(scene, order, answer);
            std::cout << obs_data_get_json(answer) << std::endl;
        }
        obs_set_output_source(0, nullptr);
    }
    obs_shutdown();
    return bnum_allocs() == 0 ? 0 : 3;
}
