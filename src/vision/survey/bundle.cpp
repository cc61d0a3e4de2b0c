// Zhang's method (2000) gives each lens and each sight of the board a start. One bundle adjustment then ties them all.
#include "fieldloom/vision/survey.hpp"

#include <ceres/autodiff_cost_function.h>
#include <ceres/covariance.h>
#include <ceres/loss_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/rotation.h>
#include <ceres/solver.h>
#include <fmt/core.h>

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>

#include "fieldloom/core/error.hpp"

namespace fieldloom::vision {
namespace {

constexpr std::size_t fewest_views = 4;
constexpr double most_misfit_px = 1.5;
constexpr double most_focal_error = 0.03;

/// A turn about an axis by its length, and then a shift.
using Motion = std::array<double, 6>;
using Points = std::span<const BoardPoint>;

Motion motion_of(const glm::dmat4& matrix) {
    Motion motion{0, 0, 0, matrix[3].x, matrix[3].y, matrix[3].z};
    const glm::dmat3 turn(matrix);
    ceres::RotationMatrixToAngleAxis(&turn[0][0], motion.data());
    return motion;
}

glm::dmat4 matrix_of(const Motion& motion) {
    glm::dmat3 turn;
    ceres::AngleAxisToRotationMatrix(motion.data(), &turn[0][0]);
    glm::dmat4 matrix(turn);
    matrix[3] = {motion[3], motion[4], motion[5], 1};
    return matrix;
}

struct Miss {
    BoardPoint point;

    template <typename Number>
    bool operator()(const Number* lens, const Number* room_to_camera, const Number* board_to_room, Number* miss) const {
        std::array at{Number(point.on_board.x), Number(point.on_board.y), Number(0)};
        for (const Number* motion : {board_to_room, room_to_camera}) {
            std::array<Number, 3> turned;
            ceres::AngleAxisRotatePoint(motion, at.data(), turned.data());
            at = {turned[0] + motion[3], turned[1] + motion[4], turned[2] + motion[5]};
        }
        const auto [x, y] = through_lens(lens, at.data());
        miss[0] = x - point.pixel.x;
        miss[1] = y - point.pixel.y;
        return true;
    }
};

std::unique_ptr<ceres::CostFunction> cost_of(const BoardPoint& point) {
    return std::make_unique<ceres::AutoDiffCostFunction<Miss, 2, Lens::term_count, 6, 6>>(new Miss{point});
}

void add_sight(ceres::Problem& problem, Points points, Lens& lens, Motion& camera, Motion& board) {
    for (const BoardPoint& point : points) {
        problem.AddResidualBlock(cost_of(point).release(), new ceres::HuberLoss(1), lens.terms.data(), camera.data(),
                                 board.data());
    }
}

/// A small board leaves the picture's corners unseen, where a free lens would bend at will.
void expect_ordinary(ceres::Problem& problem, Lens& lens) {
    ceres::Vector usual(Lens::term_count);
    usual << 0, lens.size.x / 2.0, lens.size.y / 2.0, 0, 0;
    ceres::Vector pixels_each(Lens::term_count);
    pixels_each << 0, 10.0 / lens.size.x, 10.0 / lens.size.x, 1, 2;
    problem.AddResidualBlock(new ceres::NormalPrior(pixels_each.asDiagonal(), usual), nullptr, lens.terms.data());
}

double solve(ceres::Problem& problem) {
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::DENSE_SCHUR;
    options.max_num_iterations = 100;
    options.logging_type = ceres::SILENT;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
    return summary.final_cost;
}

double squared_misses(Points points, const Lens& lens, const Motion& camera, const Motion& board) {
    double sum = 0;
    for (const BoardPoint& point : points) {
        glm::dvec2 miss;
        Miss{point}(lens.terms.data(), camera.data(), board.data(), &miss.x);
        sum += glm::dot(miss, miss);
    }
    return sum;
}

/// From the board to the camera. From afar a board tilted one way looks much like one tilted the other, so both are
/// tried.
Motion pose_board(Points points, Lens lens) {
    glm::dmat3 normal(0);
    glm::dmat2x3 pull(0);
    for (const BoardPoint& point : points) {
        const glm::dvec3 on_board(point.on_board, 1);
        normal += glm::outerProduct(on_board, on_board);
        pull += glm::outerProduct(on_board, lens.undistort(point.pixel));
    }
    const glm::dmat3x2 affine = glm::transpose(glm::inverse(normal) * pull);
    const double xx = glm::dot(affine[0], affine[0]);
    const double yy = glm::dot(affine[1], affine[1]);
    const double xy = glm::dot(affine[0], affine[1]);
    const double nearness = (xx + yy + std::hypot(xx - yy, 2 * xy)) / 2;
    const glm::dvec2 depths(std::sqrt(std::max(nearness - xx, 0.0)),
                            -std::copysign(std::sqrt(std::max(nearness - yy, 0.0)), xy));
    std::pair<double, Motion> best{INFINITY, {}};
    for (const double tilt : {1, -1}) {
        const glm::dvec3 right = glm::normalize(glm::dvec3(affine[0], tilt * depths.x));
        const glm::dvec3 top = glm::normalize(glm::dvec3(affine[1], tilt * depths.y));
        glm::dmat4 start(glm::dmat3(right, top, glm::cross(right, top)));
        start[3] = glm::dvec4(glm::dvec3(affine[2], 1) / std::sqrt(nearness), 1);
        Motion board = motion_of(start);
        Motion still{};
        ceres::Problem problem;
        add_sight(problem, points, lens, still, board);
        problem.SetParameterBlockConstant(lens.terms.data());
        problem.SetParameterBlockConstant(still.data());
        best = std::min(best, {solve(problem), board});
    }
    return best.second;
}

class Survey {
public:
    Survey(std::span<const SurveyedCamera> cameras, std::span<const BoardView> views)
        : cameras_(cameras), views_(views), sights_(cameras.size()), poses_(cameras.size()), boards_(views.size()) {
        for (std::size_t camera = 0; camera < cameras.size(); ++camera) start_lens(camera);
        boards_.back() = Motion{};
        for (std::size_t round = 0; round < cameras.size(); ++round) {
            for (std::size_t camera = 0; camera < cameras.size(); ++camera) place_camera(camera);
            for (std::size_t view = 0; view + 1 < views.size(); ++view) place_board(view);
        }
    }

    std::vector<Camera> adjust() {
        ceres::Problem problem;
        std::vector<std::pair<const double*, const double*>> blocks;
        for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
            if (!poses_[camera]) refuse(camera, "never saw the board together with a camera that saw it lie last");
            for (std::size_t view = 0; view < views_.size(); ++view) {
                if (!boards_[view]) continue;
                add_sight(problem, views_[view][camera], lenses_[camera], *poses_[camera], *boards_[view]);
            }
            expect_ordinary(problem, lenses_[camera]);
            const double* lens = lenses_[camera].terms.data();
            const double* pose = poses_[camera]->data();
            blocks.insert(blocks.end(), {{lens, lens}, {lens, pose}, {pose, pose}});
        }
        problem.SetParameterBlockConstant(boards_.back()->data());
        solve(problem);
        ceres::Covariance covariance({});
        if (!covariance.Compute(blocks, &problem)) {
            throw core::BadInput("the board's places do not fix the cameras; hold it at more places and tilts");
        }
        std::vector<Camera> found;
        for (std::size_t camera = 0; camera < cameras_.size(); ++camera) found.push_back(finish(camera, covariance));
        return found;
    }

private:
    [[noreturn]] void refuse(std::size_t camera, std::string_view why) const {
        throw core::BadInput(fmt::format("camera '{}' {}", cameras_[camera].name, why));
    }

    void start_lens(std::size_t camera) {
        const auto count = std::ranges::count_if(views_, [&](const BoardView& view) { return !view[camera].empty(); });
        if (static_cast<std::size_t>(count) < fewest_views) {
            refuse(camera, fmt::format("saw the board keep still at {} places, and needs {} or more; bring it nearer, "
                                       "and hold it for a second at each",
                                       count, fewest_views));
        }
        const glm::ivec2 size = cameras_[camera].size;
        const double usual_focal_px = 0.8 * std::max(size.x, size.y);
        Lens& lens = lenses_.emplace_back(Lens{size, {usual_focal_px, size.x / 2.0, size.y / 2.0}});
        sights_[camera].resize(views_.size());
        // With a better lens, the second round mends tilts that the first took the wrong way.
        for (int round = 0; round < 2; ++round) {
            ceres::Problem problem;
            Motion still{};
            for (std::size_t view = 0; view < views_.size(); ++view) {
                if (views_[view][camera].empty()) continue;
                sights_[camera][view] = pose_board(views_[view][camera], lens);
                add_sight(problem, views_[view][camera], lens, still, *sights_[camera][view]);
            }
            expect_ordinary(problem, lens);
            problem.SetParameterBlockConstant(still.data());
            solve(problem);
        }
    }

    /// A sight that is wrong altogether counts no more than one that is a few pixels off.
    double misfit(std::size_t camera, std::size_t view, const Motion& pose, const Motion& board) const {
        return std::log1p(squared_misses(views_[view][camera], lenses_[camera], pose, board));
    }

    void place_camera(std::size_t camera) {
        double least = INFINITY;
        for (std::size_t by = 0; by < views_.size(); ++by) {
            if (!boards_[by] || !sights_[camera][by]) continue;
            const Motion pose = motion_of(matrix_of(*sights_[camera][by]) * glm::inverse(matrix_of(*boards_[by])));
            double sum = 0;
            for (std::size_t view = 0; view < views_.size(); ++view) {
                if (boards_[view]) sum += misfit(camera, view, pose, *boards_[view]);
            }
            if (sum < least) least = sum, poses_[camera] = pose;
        }
    }

    void place_board(std::size_t view) {
        double least = INFINITY;
        for (std::size_t by = 0; by < cameras_.size(); ++by) {
            if (!poses_[by] || !sights_[by][view]) continue;
            const Motion board = motion_of(glm::inverse(matrix_of(*poses_[by])) * matrix_of(*sights_[by][view]));
            double sum = 0;
            for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
                if (poses_[camera]) sum += misfit(camera, view, *poses_[camera], board);
            }
            if (sum < least) least = sum, boards_[view] = board;
        }
    }

    /// Its error is what the covariance of lens and pose does to the pixels where the board was.
    Camera finish(std::size_t camera, const ceres::Covariance& covariance) const {
        const Lens& lens = lenses_[camera];
        const Motion& pose = *poses_[camera];
        ceres::Matrix joint(Lens::term_count + 6, Lens::term_count + 6);
        covariance.GetCovarianceMatrix({lens.terms.data(), pose.data()}, joint.data());
        double squares = 0;
        double spread = 0;
        double values = 0;
        for (std::size_t view = 0; view < views_.size(); ++view) {
            if (!boards_[view]) continue;
            for (const BoardPoint& point : views_[view][camera]) {
                const std::array parameters{lens.terms.data(), pose.data(), boards_[view]->data()};
                std::array<double, 2 * Lens::term_count> by_lens{};
                std::array<double, 2 * 6> by_pose{};
                std::array<double*, 3> slopes{by_lens.data(), by_pose.data(), nullptr};
                glm::dvec2 miss;
                cost_of(point)->Evaluate(parameters.data(), &miss.x, slopes.data());
                for (int axis = 0; axis < 2; ++axis) {
                    ceres::Vector slope(joint.rows());
                    std::copy_n(&by_lens[axis * Lens::term_count], Lens::term_count, slope.data());
                    std::copy_n(&by_pose[axis * 6], 6, &slope[Lens::term_count]);
                    spread += slope.dot(joint.lazyProduct(slope));
                }
                squares += glm::dot(miss, miss);
                values += 2;
            }
        }
        const double misfit_px = std::sqrt(squares / values);
        if (!(misfit_px < most_misfit_px)) {
            refuse(camera, fmt::format("misses the board by {:.1f} pixels; keep the camera still, its zoom and focus "
                                       "fixed, and the board flat",
                                       misfit_px));
        }
        if (misfit_px * std::sqrt(joint(0, 0)) > most_focal_error * lens.terms[Lens::focal_px]) {
            refuse(camera, "saw too little perspective to tell its focal length; bring the board nearer, and tilt it");
        }
        const glm::dmat4 to_room = glm::inverse(matrix_of(pose));
        return {lens, to_room[3], glm::dmat3(to_room), misfit_px * std::sqrt(spread / values)};
    }

    std::span<const SurveyedCamera> cameras_;
    std::span<const BoardView> views_;
    std::vector<Lens> lenses_;
    std::vector<std::vector<std::optional<Motion>>> sights_;  ///< Board to camera, by camera and view.
    std::vector<std::optional<Motion>> poses_;                ///< Room to camera.
    std::vector<std::optional<Motion>> boards_;               ///< Board to room.
};

}  // namespace
}  // namespace fieldloom::vision

void fieldloom_survey(std::span<const fieldloom::vision::SurveyedCamera> cameras,
                      std::span<const fieldloom::vision::BoardView> views,
                      std::vector<fieldloom::vision::Camera>& found) {
    found = fieldloom::vision::Survey(cameras, views).adjust();
}
