#pragma once

#include <map>
#include <mutex>
#include <string>

namespace fieldloom::live {

/// What is wrong just now, by topic, for the overlay and the telemetry. Any thread may call.
class Notices {
public:
    /// Replaces the topic's text; an empty one clears it. Returns whether that changed anything.
    bool show(const std::string& topic, const std::string& text);
    /// The same, and writes new text to standard error.
    void raise(const std::string& topic, const std::string& text);
    /// Every topic's lines.
    std::string text();

private:
    std::mutex mutex_;
    std::map<std::string, std::string> texts_;
};

}  // namespace fieldloom::live
