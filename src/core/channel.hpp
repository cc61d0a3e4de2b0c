#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::core {

/// One end of a line between two processes that carries whole messages. Nothing waits, and any thread may send.
class Channel {
public:
    static constexpr std::size_t longest_message = 16384;

    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
    static std::pair<Channel, Channel> open();
    /// Nothing unless a process listens for sequenced packets on that Unix socket.
    static std::optional<Channel> connect(const std::filesystem::path& socket_path);

    int descriptor() const { return socket_.get(); }
    /// A message is a word, a space and the rest. What is too long is cut short.
    void send(std::string_view word, std::string_view rest = {}) const;

    struct Message {
        std::string word;
        std::string rest;
        Descriptor attached;  ///< If the sender passed one along.
    };
    std::optional<Message> receive();
    /// Whether receive() has found the other end gone.
    bool closed() const { return closed_; }

private:
    Descriptor socket_;
    bool closed_ = false;
};

}  // namespace fieldloom::core
