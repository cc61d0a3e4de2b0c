#include "fieldloom/room/live/worker.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>

#include "fieldloom/room/live/intake.hpp"

namespace fieldloom::room {
namespace {

constexpr int audio_priority = 20;  // Below PipeWire's own.
constexpr double shortest_sleep_s = 50e-6;
constexpr double longest_sleep_s = 0.05;

}  // namespace

Worker::Worker(const char* name, Urgency urgency, std::function<double(double)> job)
    : thread_([this, job = std::move(job)](const std::stop_token& stop) {
          try {
              while (!stop.stop_requested()) {
                  const double next_s = job(host_time_s());
                  const double sleep_s = std::clamp(next_s - host_time_s(), shortest_sleep_s, longest_sleep_s);
                  std::this_thread::sleep_for(std::chrono::duration<double>(sleep_s));
              }
          } catch (...) {
              failure_ = std::current_exception();
              has_failed_ = true;
          }
      }) {
    pthread_setname_np(thread_.native_handle(), name);
    const sched_param priority{audio_priority};
    if (urgency == Urgency::audio) pthread_setschedparam(thread_.native_handle(), SCHED_FIFO, &priority);
}

void Worker::check() const {
    if (has_failed_) std::rethrow_exception(failure_);
}

}  // namespace fieldloom::room
