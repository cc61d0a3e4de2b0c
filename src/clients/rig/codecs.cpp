#include "fieldloom/clients/rig/codecs.hpp"

#include "fieldloom/core/module.hpp"

namespace fieldloom::clients::rig {

const Codecs& codecs() {
    static void* const entry = core::load_entry("codecs", "fieldloom_codecs", "a picture, a file or a feed");
    return *reinterpret_cast<decltype(&fieldloom_codecs)>(entry)();
}

}  // namespace fieldloom::clients::rig
