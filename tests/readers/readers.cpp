// What each reader promises of any bytes: it throws core::BadInput, or gives something that is safe to use.
#include "readers.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

#include "fieldloom/assets/data/array.hpp"
#include "fieldloom/assets/data/csv.hpp"
#include "fieldloom/bus/consumer.hpp"
#include "fieldloom/bus/mapping.hpp"
#include "fieldloom/clients/locate/array_file.hpp"
#include "fieldloom/clients/rig/remote/packets.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/state_store.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/live/link/requests.hpp"
#include "fieldloom/media/wav_header.hpp"
#include "fieldloom/room/live/rig.hpp"
#include "fieldloom/scene/scene.hpp"

namespace fieldloom {
namespace {

void promise(bool is_kept, const char* what) {
    if (is_kept) return;
    std::fprintf(stderr, "broken promise: %s\n", what);
    std::abort();
}

std::filesystem::path saved(std::string_view bytes) {
    std::filesystem::remove("input");  // Overwriting would wait for the disk.
    std::ofstream("input", std::ios::binary) << bytes;
    return "input";
}

core::Schema body() {
    return {.type = "body",
            .fields = {{"size", 1.0, 0, 10}, {"label", ""}, {"at", core::Value::List{0.0, 0.0}}},
            .most = 4};
}

void check_bodies(const core::Documents& documents) {
    for (const std::string_view key : documents.keys_of("body")) {
        const double size = documents[key]["size"].number(-1);
        promise(size >= 0 && size <= 10 && documents[key]["at"].list().size() == 2, "every field is in range");
    }
}

void read_state(std::string_view bytes) {
    core::Documents documents(core::read_state(saved(bytes))["documents"].map());
    documents.declare(body());
    check_bodies(documents);
}

void read_link(std::string_view bytes) {
    const core::Value message = core::from_message_pack(bytes);
    const std::string again = core::to_message_pack(message);
    promise(core::to_message_pack(core::from_message_pack(again)) == again, "what was read can be written and read");
    core::Documents documents;
    documents.declare(body());
    documents.put("body/b", {});
    scene::Inputs inputs;
    const auto scene = scene::read_scene("live.toml", inputs);
    live::check_request(message);
    live::carry_out(message, documents, [&](evidence::Key key, std::uint64_t offset, std::span<const std::byte> fed) {
        scene->feed(key, offset, fed);
        const evidence::Resource now = scene->source(key)->at(0).value();
        promise(now.payload.size() <= now.slice_bytes() * now.extent.depth, "what was fed fits its resource");
        return std::string();
    });
    check_bodies(documents);
}

void read_wav(std::string_view bytes) {
    std::istringstream file{std::string(bytes)};
    const auto header = media::read_wav_header(file, std::ssize(bytes));
    if (!header) throw core::BadInput("not a WAV file");
    promise(!header->repair || header->repair->offset <= std::ssize(bytes), "a repair lies in the file");
    promise(header->track_names.size() <= 256, "names are few");
}

void read_packets(std::string_view bytes) {
    namespace rig = clients::rig;
    const rig::Message message = rig::decode_message(bytes);
    for (const rig::Packet& packet : message.packets) {
        promise(packet.device < message.greeting.devices.size(), "a packet has a device");
        const rig::Message again = rig::decode_message(encode(message.greeting) + encode(packet));
        promise(again.packets.at(0).content.index() == packet.content.index(), "a packet can be sent on");
    }
}

void read_reply(std::string_view bytes) {
    for (const auto& verdict : clients::rig::decode_reply(bytes).verdicts) {
        promise(core::is_utf8(verdict.source) && core::is_utf8(verdict.words), "text is UTF-8");
    }
}

/// One act of a producer.
struct BusStep {
    std::uint32_t act;  ///< Sends the message, or else writes `message.serial` in one part of the Directory.
    std::uint32_t word;
    bus::SlotMessage message;
};

void use_attachment(bus::Consumer& consumer, std::int64_t frame) {
    const bus::Catalogue& catalogue = consumer.attachment()->catalogue;
    std::array<float, 40> samples{};
    for (std::size_t sound = 0; sound < catalogue.setup().sounds.size(); ++sound) {
        catalogue.read(sound, catalogue.setup().sounds[sound].channels - 1, frame, samples);
        for (const float sample : samples) promise(std::isfinite(sample), "samples are finite");
    }
    if (const auto clock = catalogue.clock()) promise(std::isfinite(clock->due_at(0)), "the clock is finite");
    if (const auto claim = consumer.claim(1)) {
        promise(claim->memory->message.size.bytes() <= claim->memory->message.bytes, "a picture fits its memory");
        consumer.release(*claim);
    }
}

void read_bus(std::string_view bytes) {
    static const core::Descriptor listener = [] {
        setenv("XDG_RUNTIME_DIR", std::filesystem::current_path().c_str(), 1);
        mkdir(bus::folder_path().c_str(), 0700);
        std::filesystem::remove(bus::folder_path() + "/test.bus");
        return bus::listen_in(bus::open_folder(), "test");
    }();
    constexpr std::size_t size = bus::place_of_sound(bus::most_sounds, 16);
    const core::Descriptor memory = bus::make_memory(size);
    const auto directory = std::static_pointer_cast<bus::Directory>(bus::map_memory(memory, size, bus::Access::write));
    directory->sample_rate = 48000;
    directory->ring_frames = 16;
    directory->sound_count = directory->sounds[0].channels = 1;
    const std::array<void*, 4> parts{directory.get(), &directory->sounds[0].kind, &directory->rings,
                                     directory.get() + 1};

    bus::Consumer consumer("test", [](const bus::Catalogue&) { return bus::Request{.feed = 0}; });
    consumer.attend();
    const core::Descriptor line(accept(listener.get(), nullptr, nullptr));
    promise(send(line, bus::Welcome{}, memory), "a consumer connects");
    for (BusStep step{}; bytes.size() >= sizeof step; bytes.remove_prefix(sizeof step)) {
        std::memcpy(&step, bytes.data(), sizeof step);
        if (step.act < parts.size()) {
            std::memcpy(static_cast<std::uint32_t*>(parts[step.act]) + step.word % 256, &step.message.serial, 8);
        } else {
            send(line, step.message, memory);
        }
        consumer.attend();
        if (!consumer.attachment()) throw core::BadInput(consumer.problem());
        use_attachment(consumer, static_cast<std::int32_t>(step.word));
    }
}

void read_npy(std::string_view bytes) {
    const assets::Array array = assets::read_npy(saved(bytes));
    std::size_t count = 1;
    for (const std::size_t side : array.shape) count *= side;
    promise(count == array.values.size() && count < bytes.size(), "the values fill the shape and were in the file");
}

void read_csv(std::string_view bytes) {
    const assets::CsvTable table = assets::read_csv(saved(bytes));
    for (const auto& column : table.columns) promise(column.values.size() == table.lines.size(), "columns are whole");
}

void read_array(std::string_view bytes) {
    promise(clients::locate::read_array(saved(bytes)).channels.size() >= 3, "an array has three microphones");
}

void read_rig(std::string_view bytes) {
    const room::Rig rig = room::read_rig(saved(bytes));
    promise(rig.delay_s > 0 && rig.delay_s < rig.window_s, "the delay lies in the window");
    for (const auto& source : rig.sources) {
        promise(source.name.find('/') == std::string::npos, "a source's name stays in its folder");
    }
}

void read_scene(std::string_view bytes) {
    scene::Inputs inputs;
    const auto scene = scene::read_scene(saved(bytes), inputs);
    promise(std::isfinite(length(scene->camera.forward())), "the camera looks somewhere");
}

}  // namespace
}  // namespace fieldloom

bool is_read(std::string_view bytes) {
    using namespace fieldloom;
    static const std::map<std::string_view, void (*)(std::string_view)> readers{
        {"state", read_state}, {"link", read_link},   {"packets", read_packets}, {"reply", read_reply},
        {"bus", read_bus},     {"npy", read_npy},     {"csv", read_csv},         {"array", read_array},
        {"rig", read_rig},     {"scene", read_scene}, {"wav", read_wav}};
    try {
        const char* name = std::getenv("READER");
        readers.at(name != nullptr ? name : "")(bytes);
        return true;
    } catch (const core::BadInput&) {
        return false;
    }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    is_read({bytes, size});
    return 0;
}
