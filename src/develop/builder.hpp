#pragma once

#include <optional>

#include "fieldloom/core/process.hpp"
#include "fieldloom/develop/sources.hpp"

namespace fieldloom::develop {

struct BuildResult {
    std::filesystem::path module;  ///< Empty if it failed.
    std::string output;            ///< Of the step that failed, or the compiler's warnings.
    double seconds = 0;
};

/// Builds a project with CMake and Ninja, in the background.
class Builder {
public:
    Builder(std::filesystem::path project, std::filesystem::path folder, std::filesystem::path sdk_prefix);
    /// Ends a build that is under way, with its compilers.
    ~Builder();

    /// `afresh` forgets all that was built and configured before.
    void start(const Digest& code, bool afresh);
    bool busy() const { return child_.has_value(); }
    /// Becomes readable when there may be a result. Negative unless busy.
    int descriptor() const { return output_pipe_.get(); }
    std::optional<BuildResult> finished();

private:
    void next_step();

    std::filesystem::path project_;
    std::filesystem::path folder_;
    std::filesystem::path sdk_prefix_;
    std::vector<std::vector<std::string>> steps_;  ///< Still to run, the next one last.
    std::optional<core::Child> child_;
    core::Descriptor output_pipe_;
    std::string output_;
    Digest last_code_;
    std::filesystem::file_time_type last_end_ = std::filesystem::file_time_type::max();
    std::chrono::steady_clock::time_point began_;
};

}  // namespace fieldloom::develop
