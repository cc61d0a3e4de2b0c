#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "fieldloom/core/value.hpp"

namespace fieldloom::core {

struct Field {
    std::string name;
    /// Also gives the type: a boolean, an integer, a number, text of up to 256 bytes, or so many numbers in a list.
    Value initial;
    double lowest = -std::numeric_limits<double>::infinity();  ///< Of a number, or of each in a list.
    double highest = std::numeric_limits<double>::infinity();
};

/// One type of document. A document's key is its type, or "TYPE/NAME" where there may be several.
struct Schema {
    std::string type;
    int version = 1;
    std::vector<Field> fields;
    int most = 1;            ///< How many documents of the type there may be.
    bool read_only = false;  ///< To peers on the link.
    bool saved = true;
};

/// A world's whole state. Each document is a map of `type`, `version` and its fields. Once a type is declared, its
/// documents always hold every field, finite and in range. Fields and types that nobody declares are kept as they are.
class Documents {
public:
    Documents();
    explicit Documents(Value::Map saved);
    Documents(const Documents& other);
    Documents& operator=(const Documents& other);
    ~Documents();

    /// Gives saved documents the fields that they lack. A type with `most == 1` always has its document.
    void declare(Schema schema);
    const std::vector<Schema>& schemas() const { return schemas_; }
    /// Null if the key's type is not declared.
    const Schema* schema_of(std::string_view key) const;

    /// Nil when there is no such document. The reference lasts until the document is put or removed.
    const Value& operator[](std::string_view key) const;
    /// In order. Each lasts until its document is removed.
    std::vector<std::string_view> keys_of(std::string_view type) const;
    const Value::Map& all() const { return documents_; }

    /// Sets the fields given, and makes the document if need be. Throws BadInput, and changes nothing, if a field is
    /// unknown, of another type or out of range.
    void put(std::string_view key, const Value::Map& fields);
    /// A type's only document goes back to its initial values.
    void remove(std::string_view key);

private:
    std::vector<Schema> schemas_;
    Value::Map documents_;
};

}  // namespace fieldloom::core
