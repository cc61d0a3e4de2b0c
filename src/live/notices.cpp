#include "fieldloom/live/notices.hpp"

#include <utility>

#include "fieldloom/core/log.hpp"

namespace fieldloom::live {

bool Notices::show(const std::string& topic, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    return text.empty() ? texts_.erase(topic) > 0 : std::exchange(texts_[topic], text) != text;
}

void Notices::raise(const std::string& topic, const std::string& text) {
    if (show(topic, text) && !text.empty()) core::log(core::Severity::error, text);
}

std::string Notices::text() {
    const std::scoped_lock lock(mutex_);
    std::string all;
    for (const auto& [topic, text] : texts_) all.append(all.empty() ? "" : "\n").append(text);
    return all;
}

}  // namespace fieldloom::live
