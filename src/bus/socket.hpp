#pragma once

// A bus is found through a Unix socket in a folder that only its user can enter. Nothing here waits.
#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::bus {

constexpr const char* name_rule = "1 to 64 letters, digits, '-' and '_'";
bool is_valid_name(std::string_view name);

/// $XDG_RUNTIME_DIR/fieldloom, or without that variable /tmp/fieldloom-UID.
std::string folder_path();

/// Empty unless the folder is there, is this user's and is closed to all others.
core::Descriptor open_folder();

/// Empty, with errno set, if it fails. The socket's file is NAME.bus, and must not exist.
core::Descriptor listen_in(const core::Descriptor& folder, std::string_view name);

/// Empty unless a process of this user listens there.
core::Descriptor connect_to(std::string_view name);

/// The id of the process at the other end, if it is this user's.
std::optional<pid_t> own_peer(const core::Descriptor& socket);

/// Every message has one descriptor attached. False if the other side is gone or has too much unread.
bool send_bytes(const core::Descriptor& socket, std::span<const std::byte> message, const core::Descriptor& attached);

enum class Heard { nothing, message, nonsense, hang_up };

/// A message of another size, or one without a descriptor, is nonsense.
Heard receive_bytes(const core::Descriptor& socket, std::span<std::byte> message, core::Descriptor& attached);

template <class Message>
bool send(const core::Descriptor& socket, const Message& message, const core::Descriptor& attached) {
    return send_bytes(socket, std::as_bytes(std::span(&message, 1)), attached);
}

template <class Message>
Heard receive(const core::Descriptor& socket, Message& message, core::Descriptor& attached) {
    return receive_bytes(socket, std::as_writable_bytes(std::span(&message, 1)), attached);
}

}  // namespace fieldloom::bus
