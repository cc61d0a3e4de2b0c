// Only a header, so that core itself does not load oneTBB. A layer that includes it links that.
#pragma once

#include <tbb/global_control.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "fieldloom/core/command_line.hpp"

namespace fieldloom::core {

/// --threads, which holds oneTBB and lavapipe to that many for as long as `limit` lasts.
inline Option threads_option(std::shared_ptr<void>& limit,
                             std::string_view help = "Use at most N cores (default: all)") {
    return {"threads", "N", help, [&limit](const OptionValue& value) {
                const auto count = value.whole_number(1, 4096);
                setenv("LP_NUM_THREADS", std::to_string(count).c_str(), 1);
                limit = std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
            }};
}

}  // namespace fieldloom::core
