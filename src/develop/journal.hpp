#pragma once

#include <filesystem>
#include <string_view>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::develop {

/// A watch's log. The host writes straight into it, so a terminal that is slow or gone never holds a frame up.
class Journal {
public:
    /// The last run's log becomes PATH.previous.
    explicit Journal(const std::filesystem::path& path);

    int descriptor() const { return file_.get(); }
    void say(std::string_view line);
    /// Copies whatever is new to standard error.
    void echo();

private:
    core::Descriptor file_;
    off_t echoed_ = 0;
};

}  // namespace fieldloom::develop
