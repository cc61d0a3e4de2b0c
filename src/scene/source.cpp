#include "fieldloom/scene/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>

#include "fieldloom/core/channel.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/scene/axes.hpp"

namespace fieldloom::scene {
namespace {

using evidence::Format;
using evidence::Resource;
using evidence::ResourceKind;

/// So far from every earlier one that the engine keeps nothing of what it held under the same key.
std::uint64_t fresh_version() {
    static std::atomic<std::uint64_t> issued = 0;
    return ++issued << 36U;
}

Resource filled(Resource declared, const Contents& contents) {
    declared.format = contents.format;
    declared.extent = contents.extent;
    declared.bounds = contents.bounds;
    return declared;
}

class StillSource final : public Source {
public:
    StillSource(const Resource& declared, Contents contents)
        : Source(filled(declared, contents), contents.range), contents_(std::move(contents)) {
        resource.payload = contents_.bytes;
        resource.indices = contents_.indices;
    }

    std::optional<Resource> at(double /*time_s*/) override { return resource; }

private:
    Contents contents_;
};

class RollingSource final : public Source {
public:
    RollingSource(const Resource& declared, Contents rows, std::uint32_t ages, double ages_per_second)
        : Source(filled(declared, rows), rows.range),
          tape_(std::move(rows.bytes)),
          rows_(rows.extent.depth),
          ages_per_second_(tape_.empty() ? 0 : ages_per_second) {
        resource.extent.depth = ages;
        if (ages_per_second_ == 0) return;
        // The tape's start follows its end, so that every stretch of it lies in one piece.
        const std::size_t once = tape_.size();
        tape_.resize(once + ring_bytes());
        for (std::size_t at = once; at < tape_.size(); ++at) tape_[at] = tape_[at - once];
    }

    std::optional<Resource> at(double time_s) override {
        Resource now = resource;
        now.payload = std::span(tape_).last(std::min(tape_.size(), ring_bytes()));
        if (ages_per_second_ == 0) return now;
        // A rate equal to the frame rate must give one age a frame, however the times were rounded.
        const auto passed = static_cast<std::uint64_t>(std::max(time_s, 0.0) * ages_per_second_ + 1e-3);
        now.version += passed;
        now.payload = std::span(tape_).subspan(passed % rows_ * resource.slice_bytes(), ring_bytes());
        return now;
    }

private:
    std::size_t ring_bytes() const { return resource.slice_bytes() * resource.extent.depth; }

    std::vector<std::byte> tape_;
    std::uint64_t rows_;
    double ages_per_second_;
};

template <class Element>
void turn_to_engine(std::span<std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Element)) {
        Element element;
        std::memcpy(&element, &bytes[at], sizeof element);
        element.position = to_engine(element.position);
        if constexpr (std::is_same_v<Element, evidence::Vertex>) element.normal = to_engine(element.normal);
        std::memcpy(&bytes[at], &element, sizeof element);
    }
}

class LiveSource final : public Source {
public:
    LiveSource(const Resource& declared, double timeout_s) : Source(declared), timeout_s_(timeout_s) {}

    std::optional<Resource> at(double time_s) override {
        if (bytes_.empty()) return std::nullopt;
        if (std::exchange(is_freshly_fed_, false)) fed_at_s_ = time_s;
        Resource now = resource;
        now.valid.to_s = std::min(now.valid.to_s, fed_at_s_ + timeout_s_);
        now.payload = std::span(bytes_).last(std::min(bytes_.size(), whole_bytes()));
        now.indices = indices_;
        return now;
    }

    void feed(std::uint64_t offset, std::span<const std::byte> bytes) override {
        const bool is_ring = resource.kind == ResourceKind::rolling_texture;
        const std::size_t unit = is_ring ? resource.slice_bytes() : texel_bytes(resource.format);
        if (bytes.empty() || bytes.size() % unit != 0 || offset % unit != 0) {
            throw core::BadInput(
                fmt::format("'{}' takes whole {} of {} bytes", resource.key, is_ring ? "ages" : "elements", unit));
        }
        if (is_ring && offset != 0) throw core::BadInput("a rolling texture takes no offset");
        if (!is_ring && (offset > whole_bytes() || bytes.size() > whole_bytes() - offset)) {
            throw core::BadInput(fmt::format("'{}' holds only {} bytes", resource.key, whole_bytes()));
        }
        is_ring ? append(bytes) : overwrite(offset, bytes);
        is_freshly_fed_ = true;
    }

    void succeed(Source& older) override {
        auto* live = dynamic_cast<LiveSource*>(&older);
        const Resource& before = older.declared();
        if (live == nullptr || before.kind != resource.kind || before.format != resource.format ||
            before.extent != resource.extent) {
            return;
        }
        resource.version = before.version;
        bytes_ = std::move(live->bytes_);
        indices_ = std::move(live->indices_);
        fed_at_s_ = live->fed_at_s_;
        is_freshly_fed_ = live->is_freshly_fed_;
    }

private:
    std::size_t whole_bytes() const { return resource.slice_bytes() * resource.extent.depth; }

    void append(std::span<const std::byte> ages) {
        if (bytes_.size() >= 2 * whole_bytes())
            bytes_.erase(bytes_.begin(), bytes_.end() - static_cast<std::ptrdiff_t>(whole_bytes()));
        bytes_.insert(bytes_.end(), ages.begin(), ages.end());
        resource.version += ages.size() / resource.slice_bytes();
    }

    void overwrite(std::size_t offset, std::span<const std::byte> bytes) {
        // A float with every bit set is NaN, so what was never fed is no sample. Of bytes, it is zero.
        const bool has_floats = resource.format == Format::float32 || texel_bytes(resource.format) >= 16;
        bytes_.resize(whole_bytes(), has_floats ? std::byte{0xFF} : std::byte{0});
        const std::span<std::byte> part(&bytes_[offset], bytes.size());
        std::memcpy(part.data(), bytes.data(), bytes.size());
        if (resource.format == Format::splat) turn_to_engine<evidence::Splat>(part);
        if (resource.format == Format::vertex) turn_to_engine<evidence::Vertex>(part);
        if (resource.kind == ResourceKind::mesh && indices_.empty()) {
            indices_.resize(resource.extent.width / 3 * 3);
            std::iota(indices_.begin(), indices_.end(), 0);
        }
        ++resource.version;
    }

    double timeout_s_;
    double fed_at_s_ = 0;
    bool is_freshly_fed_ = false;
    std::vector<std::byte> bytes_;
    std::vector<std::uint32_t> indices_;
};

class SharedSource final : public Source {
public:
    SharedSource(const Resource& declared, std::filesystem::path socket)
        : Source(declared), socket_(std::move(socket)) {}

    std::optional<Resource> at(double /*time_s*/) override {
        if (!line_) line_ = core::Channel::connect(socket_);
        if (!line_) return std::nullopt;
        if (auto message = line_->receive()) take(std::move(*message));
        if (line_->closed()) {
            line_.reset();
            memory_ = core::Descriptor();
        }
        ++resource.version;  // Its owner may have drawn in it since.
        return memory_ ? std::optional(resource) : std::nullopt;
    }

private:
    /// What makes no sense leaves a handle of no kind or size, which the planner defers as incompatible.
    void take(core::Channel::Message message) {
        using Kind = evidence::NativeHandle::Kind;
        memory_ = std::move(message.attached);
        resource.handle = {.descriptor = memory_.get(), .serial = fresh_version()};
        if (message.word == "image-fd") resource.handle.kind = Kind::image_fd;
        if (message.word == "buffer-fd") resource.handle.kind = Kind::buffer_fd;
        std::from_chars(message.rest.data(), message.rest.data() + message.rest.size(),
                        resource.handle.allocation_bytes);
        // Every frame that read the memory before this has ended, so its owner may draw there again.
        line_->send("taken");
    }

    std::filesystem::path socket_;
    std::optional<core::Channel> line_;
    core::Descriptor memory_;
};

}  // namespace

Source::Source(const Resource& declared, ValueRange range) : resource(declared), key_(declared.key), range_(range) {
    resource.key = key_;
    resource.version = fresh_version();
}

void Source::feed(std::uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) {
    throw core::BadInput(fmt::format("'{}' is not declared with 'live = true'", key_));
}

std::unique_ptr<Source> make_still_source(const Resource& declared, Contents contents) {
    return std::make_unique<StillSource>(declared, std::move(contents));
}

std::unique_ptr<Source> make_rolling_source(const Resource& declared, Contents rows, std::uint32_t ages,
                                            double ages_per_second) {
    return std::make_unique<RollingSource>(declared, std::move(rows), ages, ages_per_second);
}

std::unique_ptr<Source> make_live_source(const Resource& declared, double timeout_s) {
    return std::make_unique<LiveSource>(declared, timeout_s);
}

std::unique_ptr<Source> make_shared_source(const Resource& declared, std::filesystem::path socket) {
    return std::make_unique<SharedSource>(declared, std::move(socket));
}

}  // namespace fieldloom::scene
