#include "fieldloom/sound/pipewire/connection.hpp"

#include <pipewire/extensions/metadata.h>
#include <spa/param/props.h>
#include <spa/pod/iter.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <string_view>

#include "fieldloom/core/error.hpp"

namespace fieldloom::sound {
namespace {

using Object = Connection::Object;

constexpr int patience_s = 10;
/// Later versions ask for a real-time thread by default, and warn of the old name.
constexpr const char* configuration = PW_CHECK_VERSION(1, 4, 0) ? "client.conf" : "client-rt.conf";

std::string_view text_in(const spa_dict* properties, const char* key) {
    const char* text = spa_dict_lookup(properties, key);
    return text != nullptr ? text : "";
}

std::uint64_t to_number(std::string_view text) {
    return text.empty() ? SPA_ID_INVALID : std::strtoull(std::string(text).c_str(), nullptr, 10);
}

bool is_source(std::string_view media_class) {
    return media_class.starts_with("Audio/Source") || media_class == "Audio/Duplex";
}

bool is_sink(std::string_view media_class) {
    return media_class == "Audio/Sink" || media_class == "Audio/Duplex";
}

template <class Info>
void keep_properties(void* object, const Info* info) {
    for (std::uint32_t at = 0; info->props != nullptr && at < info->props->n_items; ++at) {
        const spa_dict_item& item = info->props->items[at];
        if (item.value != nullptr) static_cast<Object*>(object)->properties[item.key] = item.value;
    }
}

void keep_mute(void* object, int /*sequence*/, std::uint32_t /*id*/, std::uint32_t /*index*/, std::uint32_t /*next*/,
               const spa_pod* parameter) {
    const spa_pod_prop* mute = parameter != nullptr ? spa_pod_find_prop(parameter, nullptr, SPA_PROP_mute) : nullptr;
    bool muted = false;
    if (mute != nullptr && spa_pod_get_bool(&mute->value, &muted) >= 0) *static_cast<Object*>(object)->muted = muted;
}

int keep_default(void* object, std::uint32_t subject, const char* key, const char* /*type*/, const char* value) {
    if (subject != PW_ID_CORE || key == nullptr) return 0;
    pw_properties* fields = pw_properties_new_string(value != nullptr ? value : "");
    static_cast<Object*>(object)->properties[key] = text_in(&fields->dict, "name");
    pw_properties_free(fields);
    return 0;
}

constexpr pw_node_events node_events{.version = PW_VERSION_NODE_EVENTS, .info = keep_properties, .param = keep_mute};
constexpr pw_device_events card_events{.version = PW_VERSION_DEVICE_EVENTS, .info = keep_properties};
constexpr pw_metadata_events default_events{.version = PW_VERSION_METADATA_EVENTS, .property = keep_default};

void on_arrival(void* opaque, std::uint32_t id, std::uint32_t /*permissions*/, const char* type, std::uint32_t version,
                const spa_dict* properties) {
    if (properties == nullptr) return;
    auto& connection = *static_cast<Connection*>(opaque);
    const auto listen = [&](std::uint32_t known_version, const void* events) {
        Object& object = connection.objects[id];
        object.proxy = static_cast<pw_proxy*>(
            pw_registry_bind(connection.registry, id, type, std::min(version, known_version), 0));
        pw_proxy_add_object_listener(object.proxy, &object.listener, events, &object);
        return object.proxy;
    };
    const std::string_view kind = type;
    const std::string_view media_class = text_in(properties, PW_KEY_MEDIA_CLASS);
    if (kind == PW_TYPE_INTERFACE_Node && (is_source(media_class) || is_sink(media_class))) {
        auto* node = reinterpret_cast<pw_node*>(listen(PW_VERSION_NODE, &node_events));
        std::uint32_t wanted = SPA_PARAM_Props;
        pw_node_subscribe_params(node, &wanted, 1);
    } else if (kind == PW_TYPE_INTERFACE_Device && media_class == "Audio/Device") {
        listen(PW_VERSION_DEVICE, &card_events);
    } else if (kind == PW_TYPE_INTERFACE_Metadata && text_in(properties, PW_KEY_METADATA_NAME) == "default") {
        listen(PW_VERSION_METADATA, &default_events);
    } else if (kind == PW_TYPE_INTERFACE_Port && text_in(properties, PW_KEY_FORMAT_DSP).ends_with("audio")) {
        connection.ports[id] = {.node = static_cast<std::uint32_t>(to_number(text_in(properties, PW_KEY_NODE_ID))),
                                .index = static_cast<std::uint32_t>(to_number(text_in(properties, PW_KEY_PORT_ID))),
                                .is_output = text_in(properties, PW_KEY_PORT_DIRECTION) == "out"};
    }
}

void on_departure(void* opaque, std::uint32_t id) {
    static_cast<Connection*>(opaque)->objects.erase(id);
    static_cast<Connection*>(opaque)->ports.erase(id);
}

void on_done(void* opaque, std::uint32_t id, int sequence) {
    if (id != PW_ID_CORE) return;
    static_cast<Connection*>(opaque)->answered = sequence;
    pw_thread_loop_signal(static_cast<Connection*>(opaque)->loop, false);
}

void on_error(void* opaque, std::uint32_t id, int /*sequence*/, int result, const char* /*message*/) {
    if (id != PW_ID_CORE || result != -EPIPE) return;
    static_cast<Connection*>(opaque)->alive = false;
    pw_thread_loop_signal(static_cast<Connection*>(opaque)->loop, false);
}

constexpr pw_registry_events registry_events{
    .version = PW_VERSION_REGISTRY_EVENTS, .global = on_arrival, .global_remove = on_departure};
constexpr pw_core_events core_events{.version = PW_VERSION_CORE_EVENTS, .done = on_done, .error = on_error};

/// A node's name will not do for USB: twins are numbered in the order in which they came.
std::string stable_id(const Connection& connection, const Object& node) {
    const auto card = connection.objects.find(to_number(node.text(PW_KEY_DEVICE_ID)));
    const Object& hardware = card != connection.objects.end() ? card->second : node;
    const std::string model = hardware.text(PW_KEY_DEVICE_SERIAL);
    const std::string socket = hardware.text(PW_KEY_DEVICE_BUS_PATH);
    if (hardware.text(PW_KEY_DEVICE_BUS) != "usb" || model.empty() || socket.empty()) {
        return node.text(PW_KEY_NODE_NAME);
    }
    const std::string profile = node.text("device.profile.name");
    return model + (profile.empty() ? "" : "." + profile) + "@" + socket;
}

}  // namespace

Connection::Object::~Object() {
    spa_hook_remove(&listener);
    pw_proxy_destroy(proxy);
}

std::string Connection::Object::text(const std::string& key) const {
    const auto found = properties.find(key);
    return found != properties.end() ? found->second : "";
}

Connection::~Connection() {
    if (loop != nullptr) pw_thread_loop_stop(loop);
    objects.clear();
    if (core != nullptr) pw_core_disconnect(core);
    if (context != nullptr) pw_context_destroy(context);
    if (loop != nullptr) pw_thread_loop_destroy(loop);
}

void Connection::catch_up() {
    const int asked = pw_core_sync(core, PW_ID_CORE, 0);
    while (answered != asked) {
        if (!alive || pw_thread_loop_timed_wait(loop, patience_s) != 0) throw core::Failure("PipeWire does not answer");
    }
}

std::vector<std::uint32_t> Connection::ports_of(std::uint32_t node, bool outputs) const {
    std::vector<std::uint32_t> found;
    for (const auto& [id, port] : ports) {
        if (port.node == node && port.is_output == outputs) found.push_back(id);
    }
    std::ranges::sort(found, {}, [&](std::uint32_t id) { return ports.at(id).index; });
    return found;
}

void Connection::open() {
    pw_init(nullptr, nullptr);
    loop = pw_thread_loop_new("sound", nullptr);
    if (loop == nullptr) throw core::Failure("PipeWire is not installed");
    context =
        pw_context_new(pw_thread_loop_get_loop(loop),
                       pw_properties_new(PW_KEY_CONFIG_NAME, configuration, PW_KEY_APP_NAME, "Fieldloom", nullptr), 0);
    if (context != nullptr) core = pw_context_connect(context, nullptr, 0);
    if (core == nullptr) throw core::Failure("PipeWire is not running");
    pw_core_add_listener(core, &core_listener, &core_events, this);
    registry = pw_core_get_registry(core, PW_VERSION_REGISTRY, 0);
    pw_registry_add_listener(registry, &registry_listener, &registry_events, this);
    pw_thread_loop_start(loop);

    const std::scoped_lock lock(*this);
    catch_up();  // What there is.
    catch_up();  // What each says of itself.
}

std::vector<Device> Connection::devices() const {
    const std::scoped_lock lock(*this);
    std::vector<Device> devices;
    for (const auto& [id, node] : objects) {
        const std::string media_class = node.text(PW_KEY_MEDIA_CLASS);
        for (const bool sink : {false, true}) {
            if (!(sink ? is_sink(media_class) : is_source(media_class))) continue;
            Device device{.is_sink = sink,
                          .id = stable_id(*this, node),
                          .node_name = node.text(PW_KEY_NODE_NAME),
                          .description = node.text(PW_KEY_NODE_DESCRIPTION),
                          .channels = static_cast<int>(ports_of(id, !sink).size()),
                          .is_ours = !node.text(virtual_source_key).empty(),
                          .node = id,
                          .serial = to_number(node.text(PW_KEY_OBJECT_SERIAL))};
            if (device.channels == 0 || device.id.empty()) continue;
            if (device.description.empty()) device.description = device.node_name;
            device.is_default = std::ranges::any_of(objects, [&](const auto& each) {
                return each.second.text(sink ? "default.audio.sink" : "default.audio.source") == device.node_name;
            });
            devices.push_back(std::move(device));
        }
    }
    std::ranges::stable_sort(devices, {}, &Device::id);
    return devices;
}

}  // namespace fieldloom::sound

fieldloom::sound::Graph* fieldloom_connect_pipewire() {
    auto connection = std::make_unique<fieldloom::sound::Connection>();
    connection->open();
    return connection.release();
}
