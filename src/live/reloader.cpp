#include "fieldloom/live/reloader.hpp"

#include <fmt/core.h>

#include <random>
#include <utility>

#include "fieldloom/live/trial.hpp"

namespace fieldloom::live {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds look_interval{20};

/// The loader knows a module by its path, and a file that is written over takes the running code with it.
std::shared_ptr<const fs::path> private_copy(const fs::path& source) {
    std::random_device random;
    const auto remove = [](const fs::path* path) {
        unlink(path->c_str());
        delete path;
    };
    const std::string name = fmt::format("fieldloom-{:08x}{:08x}.so", random(), random());
    std::shared_ptr<const fs::path> copy(new fs::path(fs::temp_directory_path() / name), remove);
    fs::copy_file(source, *copy);
    return copy;
}

}  // namespace

Reloader::Reloader(fs::path module, bool follows_file, fs::path root)
    : module_(std::move(module)), follows_file_(follows_file), root_(std::move(root)) {}

Candidate Reloader::start(const core::Value::Map& saved) {
    const core::FileStamp stamp = core::stamp_of(module_);
    Candidate first = examine(module_, saved);
    thread_ = std::jthread([this, stamp](const std::stop_token& stop) { keep_trying(stop, stamp); });
    return first;
}

void Reloader::request(fs::path module) {
    const std::scoped_lock lock(mutex_);
    request_ = std::move(module);
    requested_.notify_one();
}

std::optional<Candidate> Reloader::collect(std::shared_ptr<const core::Documents> snapshot) {
    const std::scoped_lock lock(mutex_);
    snapshot_.swap(snapshot);
    return std::exchange(result_, std::nullopt);
}

Candidate Reloader::examine(const fs::path& source, const core::Value::Map& saved) const {
    Candidate candidate{.source = source};
    try {
        candidate.file = follows_file_ ? private_copy(source) : std::make_shared<const fs::path>(source);
        candidate.fault = try_module(*candidate.file, root_, saved);
    } catch (const std::runtime_error& problem) {
        candidate.fault = fmt::format("could not be tried: {}", problem.what());
    }
    return candidate;
}

void Reloader::keep_trying(const std::stop_token& stop, core::FileStamp tried) {
    core::FileStamp seen = tried;
    while (!stop.stop_requested()) {
        std::unique_lock lock(mutex_);
        const auto is_free = [&] { return snapshot_ != nullptr && !result_; };
        requested_.wait_for(lock, stop, look_interval, [&] { return is_free() && !request_.empty(); });
        if (!is_free()) continue;
        fs::path source = std::exchange(request_, {});
        const std::shared_ptr<const core::Documents> snapshot = snapshot_;
        lock.unlock();

        if (follows_file_) {
            const core::FileStamp now = core::stamp_of(module_);
            const bool settled = std::exchange(seen, now) == now && now.bytes > 0;
            if (settled && std::exchange(tried, now) != now) source = module_;
        }
        if (source.empty()) continue;
        Candidate candidate = examine(source, snapshot->all());
        lock.lock();
        result_ = std::move(candidate);
    }
}

}  // namespace fieldloom::live
