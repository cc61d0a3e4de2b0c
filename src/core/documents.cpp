// Clients link this file, so it does without fmt.
#include "fieldloom/core/documents.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::core {
namespace {

using Kind = Value::Kind;

constexpr std::size_t longest_text = 256;

std::string_view type_of(std::string_view key) {
    return key.substr(0, key.find('/'));
}

bool is_text(std::string_view text) {
    return text.size() <= longest_text && is_utf8(text);
}

bool fits(const Field& field, const Value& value) {
    const auto in_range = [&](const Value& item) {
        const double number = item.number(NAN);
        return std::isfinite(number) && number >= field.lowest && number <= field.highest;
    };
    switch (field.initial.kind()) {
        case Kind::boolean:
            return value.kind() == Kind::boolean;
        case Kind::integer:
            return value.kind() == Kind::integer && in_range(value);
        case Kind::number:
            return in_range(value);
        case Kind::text:
            return value.kind() == Kind::text && is_text(value.text());
        case Kind::list:
            return value.list().size() == field.initial.list().size() && std::ranges::all_of(value.list(), in_range);
        default:
            return false;
    }
}

std::string shortest(double number) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string describe(const Field& field) {
    const Kind kind = field.initial.kind();
    if (kind == Kind::boolean) return "true or false";
    if (kind == Kind::text) return "UTF-8 text of at most 256 bytes";
    std::string text = kind == Kind::integer ? "an integer" : "a finite number";
    if (kind == Kind::list) text = "a list of " + std::to_string(field.initial.list().size()) + " finite numbers";
    if (std::isfinite(field.lowest)) text += " from " + shortest(field.lowest);
    if (std::isfinite(field.highest)) text += " up to " + shortest(field.highest);
    return text;
}

/// Whole numbers stay whole. What is no number, nor a list of them, comes back as it is.
Value clamped_to(const Field& field, const Value& value) {
    if (value.kind() == Kind::list) {
        Value::List items;
        for (const Value& item : value.list()) items.push_back(clamped_to(field, item));
        return items;
    }
    const double number = value.number(NAN);
    const bool is_low = number < field.lowest;
    if (!is_low && !(number > field.highest)) return value;
    if (field.initial.kind() != Kind::integer || value.kind() != Kind::integer) {
        return is_low ? field.lowest : field.highest;
    }
    return std::llround(is_low ? std::ceil(field.lowest) : std::floor(field.highest));
}

void conform(const Schema& schema, Value& document) {
    document.set("type", schema.type);
    document.set("version", std::max<std::int64_t>(document["version"].integer(), schema.version));
    for (const Field& field : schema.fields) {
        const Value& saved = document[field.name];
        if (fits(field, saved)) continue;
        const Value clamped = clamped_to(field, saved);
        document.set(field.name, fits(field, clamped) ? clamped : field.initial);
    }
}

}  // namespace

Documents::Documents() = default;
Documents::Documents(Value::Map saved) : documents_(std::move(saved)) {}
Documents::Documents(const Documents& other) = default;
Documents& Documents::operator=(const Documents& other) = default;
Documents::~Documents() = default;

void Documents::declare(Schema schema) {
    if (schema.type.empty() || type_of(schema.type) != schema.type || !is_text(schema.type)) {
        throw BadInput("'" + schema.type + "' cannot name a type of document");
    }
    if (schema_of(schema.type) != nullptr) throw BadInput("the type '" + schema.type + "' is declared already");
    for (const Field& field : schema.fields) {
        const std::string name = "'" + schema.type + "." + field.name + "'";
        if (field.name == "type" || field.name == "version" || !is_text(field.name)) {
            throw BadInput(name + " cannot name a field");
        }
        if (!fits(field, field.initial)) throw BadInput(name + " must start as " + describe(field));
    }
    if (schema.most == 1) documents_.try_emplace(schema.type);
    for (auto& [key, document] : documents_) {
        if (type_of(key) == schema.type) conform(schema, document);
    }
    schemas_.push_back(std::move(schema));
}

const Schema* Documents::schema_of(std::string_view key) const {
    const auto found = std::ranges::find(schemas_, type_of(key), &Schema::type);
    return found != schemas_.end() ? &*found : nullptr;
}

const Value& Documents::operator[](std::string_view key) const {
    static const Value nil;
    const auto found = documents_.find(key);
    return found != documents_.end() ? found->second : nil;
}

std::vector<std::string_view> Documents::keys_of(std::string_view type) const {
    std::vector<std::string_view> keys;
    for (auto at = documents_.lower_bound(type); at != documents_.end() && at->first.starts_with(type); ++at) {
        if (type_of(at->first) == type) keys.emplace_back(at->first);
    }
    return keys;
}

void Documents::put(std::string_view key, const Value::Map& fields) {
    if (!is_text(key)) throw BadInput("a key must be UTF-8 text of at most 256 bytes");
    const Schema* schema = schema_of(key);
    if (schema == nullptr) throw BadInput("there is no type of document '" + std::string(type_of(key)) + "'");
    for (const auto& [name, value] : fields) {
        const auto field = std::ranges::find(schema->fields, name, &Field::name);
        if (field == schema->fields.end()) throw BadInput("'" + schema->type + "' has no field '" + name + "'");
        if (!fits(*field, value)) throw BadInput("'" + name + "' must be " + describe(*field));
    }
    auto found = documents_.find(key);
    if (found == documents_.end()) {
        if (std::ssize(keys_of(schema->type)) >= schema->most) {
            throw BadInput("'" + schema->type + "' has room for " + std::to_string(schema->most) + " and no more");
        }
        found = documents_.try_emplace(std::string(key)).first;
        conform(*schema, found->second);
    }
    for (const auto& [name, value] : fields) found->second.set(name, value);
}

void Documents::remove(std::string_view key) {
    const auto found = documents_.find(key);
    if (found == documents_.end()) return;
    if (const Schema* schema = schema_of(key); schema != nullptr && schema->most == 1 && key == schema->type) {
        found->second = {};
        conform(*schema, found->second);
    } else {
        documents_.erase(found);
    }
}

}  // namespace fieldloom::core
