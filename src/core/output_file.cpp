#include "fieldloom/core/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <mutex>
#include <random>
#include <string>

#include "fieldloom/core/files.hpp"

namespace fieldloom::core {
namespace {

/// Entries are never freed or changed, so a signal handler on any thread can walk the list.
/// Their names are unique, so removing one that has since been committed does nothing.
struct PartialName {
    std::string path;
    const PartialName* next;
};

std::atomic<const PartialName*> partial_names = nullptr;

void remove_partial_files(int signal_number) {
    for (const PartialName* name = partial_names; name != nullptr; name = name->next) unlink(name->path.c_str());
    std::signal(signal_number, SIG_DFL);
    std::raise(signal_number);
}

void install_handlers() {
    for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        // A signal that is ignored (nohup) or that a live command handles itself is left as it is.
        struct sigaction current {};
        sigaction(signal_number, nullptr, &current);
        if (current.sa_handler == SIG_DFL) std::signal(signal_number, remove_partial_files);
    }
}

void remove_on_signal(const std::filesystem::path& path) {
    static std::once_flag installed;
    std::call_once(installed, install_handlers);
    auto* name = new PartialName{path.string(), partial_names};
    while (!partial_names.compare_exchange_weak(name->next, name)) {
    }
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path destination) : destination_(std::move(destination)) {
    std::random_device random;
    partial_ = destination_.parent_path() / fmt::format(".fieldloom-{:08x}{:08x}.partial", random(), random());
    remove_on_signal(partial_);
    const int descriptor = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) fail_to_write(destination_);
    close(descriptor);
}

OutputFile::~OutputFile() {
    unlink(partial_.c_str());
}

void OutputFile::commit() {
    if (std::rename(partial_.c_str(), destination_.c_str()) != 0) fail_to_write(destination_);
}

void write_file(const std::filesystem::path& destination, std::string_view contents) {
    OutputFile file(destination);
    std::ofstream stream(file.partial_path(), std::ios::binary);
    stream << contents;
    stream.close();
    if (!stream) fail_to_write(destination);
    file.commit();
}

}  // namespace fieldloom::core
