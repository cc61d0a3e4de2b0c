#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fieldloom::core {

/// Anything that MessagePack can hold, with text for keys. Reading never throws: a value of another kind gives the
/// fallback. It points at no code, so it outlives the module that made it.
class Value {
public:
    using Bytes = std::vector<std::uint8_t>;
    using List = std::vector<Value>;
    using Map = std::map<std::string, Value, std::less<>>;
    enum class Kind { nil, boolean, integer, number, text, bytes, list, map };

    // These are out of line so that a client compiles quickly.
    Value();
    Value(bool boolean);
    Value(std::int64_t integer);
    Value(double number);
    Value(std::string text);
    Value(Bytes bytes);
    Value(List list);
    Value(Map map);
    template <std::integral Integer>
    Value(Integer integer) : Value(static_cast<std::int64_t>(integer)) {}
    Value(const char* text) : Value(std::string(text)) {}
    Value(std::string_view text) : Value(std::string(text)) {}
    Value(const Value& other);
    Value(Value&& other) noexcept;
    Value& operator=(const Value& other);
    Value& operator=(Value&& other) noexcept;
    ~Value();

    bool operator==(const Value& other) const;

    Kind kind() const { return static_cast<Kind>(content_.index()); }
    bool boolean(bool fallback = false) const;
    std::int64_t integer(std::int64_t fallback = 0) const;
    /// An integer is a number too.
    double number(double fallback = 0) const;
    /// These are empty for a value of another kind.
    std::string_view text() const;
    const Bytes& bytes() const;
    const List& list() const;
    const Map& map() const;

    /// Nil when there is no such entry.
    const Value& operator[](std::string_view key) const;
    const Value& item(std::size_t index) const;

    /// A value of another kind becomes a map first.
    void set(std::string_view key, Value value);

private:
    std::variant<std::monostate, bool, std::int64_t, double, std::string, Bytes, List, Map> content_;
};

std::string_view name_of(Value::Kind kind);

}  // namespace fieldloom::core
