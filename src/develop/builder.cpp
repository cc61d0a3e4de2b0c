#include "fieldloom/develop/builder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "fieldloom/core/error.hpp"

namespace fieldloom::develop {

namespace fs = std::filesystem;

Builder::Builder(fs::path project, fs::path folder, fs::path sdk_prefix)
    : project_(std::move(project)), folder_(std::move(folder)), sdk_prefix_(std::move(sdk_prefix)) {}

Builder::~Builder() {
    if (!child_) return;
    // Ninja gives each command a process group of its own, so only Ninja can end them.
    child_->signal(SIGTERM);
    child_->wait(std::chrono::seconds(1));
}

void Builder::start(const Digest& code, bool afresh) {
    began_ = std::chrono::steady_clock::now();
    // Ninja goes by dates, so it would miss a file saved during the last build, or an old copy moved into place.
    const bool dates_mislead = std::ranges::any_of(code, [&](const auto& file) {
        const auto before = last_code_.find(file.first);
        std::error_code vanished;
        return (before == last_code_.end() || before->second != file.second) &&
               fs::last_write_time(project_ / file.first, vanished) <= last_end_;
    });
    last_code_ = code;
    steps_ = {{"ninja", "--quiet", "-C", folder_}};
    if (afresh) fs::remove_all(folder_);
    if (dates_mislead || !fs::exists(folder_ / "build.ninja")) {
        fs::remove_all(folder_ / ".ninja_log");
        steps_.push_back({"cmake", "-S", project_, "-B", folder_, "-G", "Ninja", "--log-level=WARNING",
                          "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O1",
                          "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                          "-DFieldloom_DIR=" + (sdk_prefix_ / "lib/cmake/Fieldloom").string()});
    }
    next_step();
}

void Builder::next_step() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw core::Failure("cannot open a pipe");
    output_pipe_ = core::Descriptor(ends[0]);
    const core::Descriptor theirs(ends[1]);
    fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
    output_.clear();
    child_.emplace(core::ChildSetup{steps_.back(), {{theirs.get(), STDOUT_FILENO}, {theirs.get(), STDERR_FILENO}}});
    steps_.pop_back();
}

std::optional<BuildResult> Builder::finished() {
    if (!child_) return std::nullopt;
    std::array<char, 4096> block{};
    ssize_t count = 0;
    while ((count = read(output_pipe_.get(), block.data(), block.size())) > 0) output_.append(block.data(), count);
    const std::optional<int> outcome = count == 0 ? child_->wait(std::chrono::milliseconds(50)) : std::nullopt;
    if (!outcome) return std::nullopt;
    child_.reset();
    output_pipe_ = core::Descriptor();
    if (outcome == 0 && !steps_.empty()) {
        next_step();
        return std::nullopt;
    }
    last_end_ = fs::file_time_type::clock::now();
    BuildResult result{.output = std::move(output_),
                       .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count()};
    if (outcome == 0 && fs::exists(folder_ / "client.so")) {
        result.module = folder_ / "client.so";
    } else if (outcome == 0) {
        result.output += "error: the top CMakeLists.txt does not call fieldloom_add_client()\n";
    }
    return result;
}

}  // namespace fieldloom::develop
