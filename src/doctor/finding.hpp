#pragma once

#include <string>

namespace fieldloom::doctor {

struct Finding {
    enum class Verdict { ok, note, problem };

    const char* subject;
    Verdict verdict;
    std::string text;  ///< What was found, and on further lines what to do about it.
};

}  // namespace fieldloom::doctor
