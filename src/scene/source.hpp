#pragma once

#include <memory>
#include <optional>

#include "fieldloom/scene/contents.hpp"

namespace fieldloom::scene {

/// Where one of a scene's resources comes from, and the owner of its key and payload.
class Source {
public:
    explicit Source(const evidence::Resource& declared, ValueRange range = {});
    virtual ~Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;

    /// What holds whether or not there is data yet.
    const evidence::Resource& declared() const { return resource; }
    ValueRange range() const { return range_; }

    /// Nothing while there is no data. The payload lasts until the next call of any kind.
    virtual std::optional<evidence::Resource> at(double time_s) = 0;
    /// Takes bytes from the link. Throws core::BadInput, and changes nothing, if they do not fit.
    virtual void feed(std::uint64_t offset, std::span<const std::byte> bytes);
    /// Takes over what was fed to the source that this one replaces, if it still fits.
    virtual void succeed(Source& /*older*/) {}

protected:
    evidence::Resource resource;

private:
    std::string key_;
    ValueRange range_;
};

/// `declared` gives the key, kind, residency and valid time, and the contents give the rest.
std::unique_ptr<Source> make_still_source(const evidence::Resource& declared, Contents contents);
/// A ring of `ages`, through which the contents' rows pass again and again. At a rate of 0 it holds the last rows.
std::unique_ptr<Source> make_rolling_source(const evidence::Resource& declared, Contents rows, std::uint32_t ages,
                                            double ages_per_second);
/// It expires `timeout_s` after it was last fed.
std::unique_ptr<Source> make_live_source(const evidence::Resource& declared, double timeout_s);
/// GPU memory that another process hands over on a Unix socket, for as long as that stays connected.
std::unique_ptr<Source> make_shared_source(const evidence::Resource& declared, std::filesystem::path socket);

}  // namespace fieldloom::scene
