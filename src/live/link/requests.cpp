#include "fieldloom/live/link/requests.hpp"

#include "fieldloom/core/error.hpp"

namespace fieldloom::live {
namespace {

using core::Value;

void hand_over(const Value& message, const sdk::Feed& feed) {
    if (!feed) throw core::BadInput("this client takes no feed");
    const auto offset = static_cast<std::uint64_t>(message["offset"].integer());
    const std::string refusal = feed(message["key"].text(), offset, std::as_bytes(std::span(message["data"].bytes())));
    if (!refusal.empty()) throw core::BadInput(refusal);
}

}  // namespace

void check_request(const Value& message) {
    const auto need = [&](const std::string& name, Value::Kind kind) {
        if (message[name].kind() == kind) return;
        throw core::BadInput("the message needs '" + name + "', as " + std::string(name_of(kind)));
    };
    need("type", Value::Kind::text);
    const std::string_view type = message["type"].text();
    if (type == "put") need("fields", Value::Kind::map);
    if (type == "feed") need("data", Value::Kind::bytes);
    if (type == "feed" && message["offset"].kind() != Value::Kind::nil) need("offset", Value::Kind::integer);
    if (type == "put" || type == "remove" || type == "feed") return need("key", Value::Kind::text);
    if (type == "subscribe") return need("prefix", Value::Kind::text);
    throw core::BadInput("a request is a put, a remove, a feed or a subscribe");
}

void carry_out(const Value& message, core::Documents& documents, const sdk::Feed& feed) {
    const std::string_view type = message["type"].text();
    if (type == "subscribe") return;
    if (type == "feed") return hand_over(message, feed);
    const std::string key(message["key"].text());
    const core::Schema* schema = documents.schema_of(key);
    if (schema != nullptr && schema->read_only) throw core::BadInput("'" + schema->type + "' is read-only");
    if (type == "put") return documents.put(key, message["fields"].map());
    if (documents[key].kind() == Value::Kind::nil) throw core::BadInput("there is no document '" + key + "'");
    documents.remove(key);
}

}  // namespace fieldloom::live
