#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::core {

struct ChildSetup {
    std::vector<std::string> arguments;  ///< The first is the program, looked for on PATH.
    /// Pairs of one of our descriptors and its number in the child. Standard input is empty unless it is named.
    std::vector<std::pair<int, int>> descriptors;
};

/// A process that we started, in a process group of its own. The group is killed if it outlives this object.
class Child {
public:
    explicit Child(const ChildSetup& setup);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    pid_t id() const { return id_; }
    void signal(int signal_number) const;
    /// Once it has ended: its exit code, or minus the signal that ended it.
    std::optional<int> wait(std::chrono::milliseconds patience);

private:
    pid_t id_ = 0;
    std::optional<int> outcome_;
};

/// "exited with code 1" or "was ended by SIGSEGV".
std::string describe_outcome(int outcome);

/// A file in memory, to give a child its input or to take its output.
Descriptor memory_file(std::string_view contents = {});
std::string contents_of(const Descriptor& file);

/// Tells a process from every other that has had or will have its id. Empty once it has ended.
std::string birth_of(pid_t process);

}  // namespace fieldloom::core
