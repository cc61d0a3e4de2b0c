#pragma once

#include <string>
#include <string_view>

#include "fieldloom/clients/room/sync/shoot.hpp"

// The words in which the terminal, sync.json and the report say the same things.
namespace fieldloom::clients::room {

/// "reference", "locked" or "unmatched".
std::string_view status_word(const Clip& clip);

/// A fixed word for programs: "no_sound", "silent", "too_short", "no_shared_sound", "ambiguous" or "other_group".
std::string_view reason_word(const Clip& clip);

/// Why a clip is unmatched and what the user can do about it, in whole sentences.
std::string why_unmatched(const Shoot& shoot, const Clip& clip);

/// The option that places a clip by hand, ready for a shell but for the seconds.
std::string offset_option(const Clip& clip);

/// What is unusual about a placed clip, in a few words; usually empty.
std::string remark(const Shoot& shoot, const Clip& clip);

/// "3 (412 ms lost)", or "none".
std::string dropout_summary(const Clip& clip);

}  // namespace fieldloom::clients::room
