#include "fieldloom/core/message_pack.hpp"

#include <limits>
#include <nlohmann/json.hpp>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::core {
namespace {

using Json = nlohmann::json;

constexpr std::size_t deepest_level = 32;
constexpr std::size_t most_values = 4'000'000;  // One byte can stand for a Value of 56.

Json json_of(const Value& value) {
    switch (value.kind()) {
        case Value::Kind::nil:
            break;
        case Value::Kind::boolean:
            return value.boolean();
        case Value::Kind::integer:
            return value.integer();
        case Value::Kind::number:
            return value.number();
        case Value::Kind::text:
            return value.text();
        case Value::Kind::bytes:
            return Json::binary(value.bytes());
        case Value::Kind::list: {
            Json list = Json::array();
            for (const Value& item : value.list()) list.push_back(json_of(item));
            return list;
        }
        case Value::Kind::map: {
            Json map = Json::object();
            for (const auto& [key, entry] : value.map()) map[key] = json_of(entry);
            return map;
        }
    }
    return nullptr;
}

/// Takes the parser's events. The parser recurses, so the limit on depth has to act here, while it runs.
class Builder {
public:
    Value take() { return std::move(root_); }

    bool null() { return add({}); }
    bool boolean(bool boolean) { return add(boolean); }
    bool number_integer(std::int64_t integer) { return add(integer); }
    bool number_unsigned(std::uint64_t integer) {
        constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
        return integer <= largest ? add(integer) : add(static_cast<double>(integer));
    }
    bool number_float(double number, const std::string& /*text*/) { return add(number); }
    bool string(std::string& text) { return add(checked(text)); }
    bool binary(Json::binary_t& bytes) { return add(Value::Bytes(std::move(bytes))); }
    bool start_object(std::size_t /*entries*/) { return open(true); }
    bool start_array(std::size_t /*items*/) { return open(false); }
    bool key(std::string& key) {
        levels_.back().key = checked(key);
        return true;
    }
    bool end_object() { return close(); }
    bool end_array() { return close(); }
    static bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*problem*/) {
        throw BadInput("not valid MessagePack at byte " + std::to_string(position));
    }

private:
    struct Level {
        bool is_map = false;
        Value::List list;
        Value::Map map;
        std::string key;
    };

    static std::string checked(std::string& text) {
        if (!is_utf8(text)) throw BadInput("text that is not UTF-8");
        return std::move(text);
    }

    bool open(bool is_map) {
        if (levels_.size() == deepest_level) throw BadInput("nested more than 32 levels deep");
        levels_.push_back({.is_map = is_map});
        return true;
    }

    bool close() {
        Level level = std::move(levels_.back());
        levels_.pop_back();
        return level.is_map ? add(std::move(level.map)) : add(std::move(level.list));
    }

    bool add(Value value) {
        if (++values_ > most_values) throw BadInput("more than 4 million values");
        if (levels_.empty()) {
            root_ = std::move(value);
        } else if (Level& level = levels_.back(); level.is_map) {
            level.map.insert_or_assign(std::move(level.key), std::move(value));
        } else {
            level.list.push_back(std::move(value));
        }
        return true;
    }

    std::vector<Level> levels_;
    Value root_;
    std::size_t values_ = 0;
};

}  // namespace

std::string to_message_pack(const Value& value) {
    std::string bytes;
    Json::to_msgpack(json_of(value), bytes);
    return bytes;
}

Value from_message_pack(std::string_view bytes) {
    Builder builder;
    Json::sax_parse(bytes.begin(), bytes.end(), &builder, Json::input_format_t::msgpack);
    return builder.take();
}

std::string to_json(const Value& value) {
    return json_of(value).dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace fieldloom::core
