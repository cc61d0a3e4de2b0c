#pragma once

#include <string_view>

/// Gives the bytes to the reader that $READER names, by way of a file or a bus in the current folder.
/// False if it refused them as it should. Aborts if it took them and broke a promise.
bool is_read(std::string_view bytes);
