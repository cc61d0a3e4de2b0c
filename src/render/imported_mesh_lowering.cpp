#include "fieldloom/render/rasteriser.hpp"

namespace fieldloom::render {
namespace {

class ImportedMeshLowering final : public Lowering {
public:
    explicit ImportedMeshLowering(gpu::Device& device) : rasteriser_(device, Rasteriser::Shape::triangle) {}

    void record(const Draw& draw) override {
        rasteriser_.record(draw, draw.resource.texels, {draw.resource.index_count / 3});
    }

private:
    Rasteriser rasteriser_;
};

}  // namespace

std::unique_ptr<Lowering> make_imported_mesh_lowering(gpu::Device& device) {
    return std::make_unique<ImportedMeshLowering>(device);
}

}  // namespace fieldloom::render
