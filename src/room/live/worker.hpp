#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>

namespace fieldloom::room {

/// A thread that does one job over and over, until it is destroyed or the job throws.
class Worker {
public:
    enum class Urgency {
        ordinary,
        audio,  ///< It asks for real-time scheduling, which the system may refuse.
    };

    /// The job is given the host time, and returns the host time at which to call it again.
    Worker(const char* name, Urgency urgency, std::function<double(double host_s)> job);

    /// Throws what the job threw, if anything.
    void check() const;

private:
    std::exception_ptr failure_;
    std::atomic<bool> has_failed_ = false;
    std::jthread thread_;
};

}  // namespace fieldloom::room
