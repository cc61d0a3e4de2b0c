#include "fieldloom/core/value.hpp"

#include <array>

namespace fieldloom::core {
namespace {

const Value& nil() {
    static const Value value;
    return value;
}

template <class Wanted, class Variant>
const Wanted& or_empty(const Variant& content) {
    static const Wanted empty;
    const Wanted* held = std::get_if<Wanted>(&content);
    return held != nullptr ? *held : empty;
}

}  // namespace

Value::Value() = default;
Value::Value(bool boolean) : content_(boolean) {}
Value::Value(std::int64_t integer) : content_(integer) {}
Value::Value(double number) : content_(number) {}
Value::Value(std::string text) : content_(std::move(text)) {}
Value::Value(Bytes bytes) : content_(std::move(bytes)) {}
Value::Value(List list) : content_(std::move(list)) {}
Value::Value(Map map) : content_(std::move(map)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

bool Value::operator==(const Value& other) const {
    return content_ == other.content_;
}

bool Value::boolean(bool fallback) const {
    return kind() == Kind::boolean ? std::get<bool>(content_) : fallback;
}

std::int64_t Value::integer(std::int64_t fallback) const {
    return kind() == Kind::integer ? std::get<std::int64_t>(content_) : fallback;
}

double Value::number(double fallback) const {
    if (kind() == Kind::integer) return static_cast<double>(integer());
    return kind() == Kind::number ? std::get<double>(content_) : fallback;
}

std::string_view Value::text() const {
    return or_empty<std::string>(content_);
}

const Value::Bytes& Value::bytes() const {
    return or_empty<Bytes>(content_);
}

const Value::List& Value::list() const {
    return or_empty<List>(content_);
}

const Value::Map& Value::map() const {
    return or_empty<Map>(content_);
}

const Value& Value::operator[](std::string_view key) const {
    const auto found = map().find(key);
    return found != map().end() ? found->second : nil();
}

const Value& Value::item(std::size_t index) const {
    return index < list().size() ? list()[index] : nil();
}

void Value::set(std::string_view key, Value value) {
    if (kind() != Kind::map) content_ = Map();
    std::get<Map>(content_).insert_or_assign(std::string(key), std::move(value));
}

std::string_view name_of(Value::Kind kind) {
    constexpr std::array names{"nil", "boolean", "integer", "number", "text", "bytes", "list", "map"};
    return names.at(static_cast<std::size_t>(kind));
}

}  // namespace fieldloom::core
