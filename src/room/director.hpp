#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/mix/speech.hpp"

/// The director decides which camera is on. Its functions are pure. All times are on one clock, and speech is
/// given in order of start.
namespace fieldloom::room {

struct Stretch {
    double start_s = 0;
    double end_s = 0;
};

/// How much a camera's picture was changing at one moment, such as the mean absolute difference of luma between
/// two small frames about 0.1 to 0.2 s apart. Any unit will do if a camera keeps to it.
struct Motion {
    double time_s = 0;
    float amount = 0;
};

struct CameraFootage {
    std::vector<Stretch> recorded;  ///< Where it has pictures, in order. Any gap, however short, forces a cut.
    std::vector<Motion> motion;     ///< In order. It need only cover stretches_to_watch().
};

/// Who is seen where. Cameras and microphones are indices into the caller's lists.
struct Pairing {
    struct Shot {
        std::size_t microphone = 0;
        std::size_t camera = 0;
        bool given = false;  ///< The user said so.
    };

    std::vector<Shot> shots;  ///< A talker's later ones stand in while the first is not recording.
    std::optional<std::size_t> wide;
};

/// Watching a camera is dear, so it is done in two rounds. The first is a third of the whole.
enum class Round { first, second };

/// Where motion tells most about one camera: a few stretches of each talker speaking alone while it recorded.
/// They are in order, and both rounds come to at most two minutes a talker.
std::vector<Stretch> stretches_to_watch(std::span<const audio::Speech> speech, std::span<const Stretch> recorded,
                                        Round round);

/// Whether the motion so far leaves no doubt: each talker has a close-up, and at most one watched camera is left,
/// which is none. The second round is then not needed.
bool is_pairing_plain(std::span<const audio::Speech> speech, std::span<const CameraFootage> cameras);

/// Gives each talker the camera whose picture moves most while they speak, and finds the wide camera, which
/// favours nobody. What `given` holds is kept, and its cameras and microphones are paired with nothing else.
Pairing pair_cameras(std::span<const audio::Speech> speech, std::span<const CameraFootage> cameras, Pairing given);

enum class CutReason {
    talker,     ///< The camera shows who speaks.
    crosstalk,  ///< Several speak at once.
    unseen,     ///< No camera of their own shows who speaks, or nobody does.
    variety,    ///< The shot before had reached its greatest length.
    gap,        ///< The right camera was not recording.
    key,        ///< The user took it, live.
};

struct Cut {
    double start_s = 0;
    double end_s = 0;
    std::optional<std::size_t> camera;  ///< Empty only where no camera recorded.
    CutReason reason = CutReason::talker;
};

struct DirectorStyle {
    double shortest_shot_s = 2;  ///< Only the end of a camera's footage makes a shot shorter.
    double longest_shot_s = 60;  ///< Holds wherever there is another camera to cut to.
    double shortest_turn_s = 1;  ///< Less speech than this, or less crosstalk, earns no cut.
    double lead_s = 0.12;        ///< A cut comes this long before the first word.
};

/// Cuts that cover `program` exactly, each starting where the last ends. They are not rounded to frames.
std::vector<Cut> direct(std::span<const audio::Speech> speech, std::span<const CameraFootage> cameras,
                        const Pairing& pairing, Stretch program, const DirectorStyle& style = {});

}  // namespace fieldloom::room
