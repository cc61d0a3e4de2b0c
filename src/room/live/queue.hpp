#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

namespace fieldloom::room {

/// Carries values from one thread to one other. Neither waits, and it allocates only when built.
template <class Value>
class Queue {
public:
    explicit Queue(std::size_t capacity) : slots_(capacity) {}

    std::size_t room() const { return slots_.size() - size(); }
    std::size_t size() const {
        return written_.load(std::memory_order_acquire) - taken_.load(std::memory_order_acquire);
    }

    /// False if it is full.
    bool push(Value value) {
        if (room() == 0) return false;
        const std::uint64_t at = written_.load(std::memory_order_relaxed);
        slots_[at % slots_.size()] = std::move(value);
        written_.store(at + 1, std::memory_order_release);
        return true;
    }

    /// All of them, or none.
    bool push_all(std::span<const Value> values) {
        if (room() < values.size()) return false;
        const std::uint64_t at = written_.load(std::memory_order_relaxed);
        const std::size_t before_end = std::min(values.size(), slots_.size() - at % slots_.size());
        std::copy_n(values.begin(), before_end, slots_.begin() + at % slots_.size());
        std::copy(values.begin() + before_end, values.end(), slots_.begin());
        written_.store(at + values.size(), std::memory_order_release);
        return true;
    }

    /// False if it is empty.
    bool pop(Value& value) {
        if (size() == 0) return false;
        const std::uint64_t at = taken_.load(std::memory_order_relaxed);
        value = std::move(slots_[at % slots_.size()]);
        taken_.store(at + 1, std::memory_order_release);
        return true;
    }

    /// It must hold that many.
    void pop_all(std::span<Value> values) {
        const std::uint64_t at = taken_.load(std::memory_order_relaxed);
        const std::size_t before_end = std::min(values.size(), slots_.size() - at % slots_.size());
        std::copy_n(slots_.begin() + at % slots_.size(), before_end, values.begin());
        std::copy_n(slots_.begin(), values.size() - before_end, values.begin() + before_end);
        taken_.store(at + values.size(), std::memory_order_release);
    }

private:
    std::vector<Value> slots_;
    alignas(64) std::atomic<std::uint64_t> written_ = 0;
    alignas(64) std::atomic<std::uint64_t> taken_ = 0;
};

/// Shows one thread's latest value to one other. Neither waits.
template <class Value>
class Latest {
public:
    void publish(const Value& value) {
        slots_[writing_] = value;
        writing_ = spare_.exchange(writing_ | fresh, std::memory_order_acq_rel) & ~fresh;
    }

    /// Stays as it is until the next call.
    const Value& read() {
        if ((spare_.load(std::memory_order_relaxed) & fresh) != 0) {
            reading_ = spare_.exchange(reading_, std::memory_order_acq_rel) & ~fresh;
        }
        return slots_[reading_];
    }

private:
    static constexpr unsigned fresh = 4;

    Value slots_[3]{};
    unsigned writing_ = 0;
    unsigned reading_ = 1;
    std::atomic<unsigned> spare_ = 2;
};

}  // namespace fieldloom::room
