#include "fieldloom/bus/mapping.hpp"
#include "fieldloom/bus/own_buses_test.hpp"
#include "fieldloom/obs-plugin/egl_test.hpp"
#include "fieldloom/obs-plugin/gl_import.hpp"

namespace fieldloom::obs {
namespace {

using bus::Transport;

class Pictures : public bus::OwnBuses {
protected:
    static bus::GpuIdentity own_gpu() {
        bus::GpuIdentity own;
        reinterpret_cast<PFNGLGETUNSIGNEDBYTEVEXTPROC>(eglGetProcAddress("glGetUnsignedBytevEXT"))(GL_DRIVER_UUID_EXT,
                                                                                                   own.driver.data());
        reinterpret_cast<PFNGLGETUNSIGNEDBYTEI_VEXTPROC>(eglGetProcAddress("glGetUnsignedBytei_vEXT"))(
            GL_DEVICE_UUID_EXT, 0, own.device.data());
        return own;
    }

    /// Its images are plain memory, which no driver can import.
    void expect_fallback(const std::optional<bus::GpuIdentity>& gpu, bus::Fallback reason) {
        bus::Producer producer({}, gpu);
        ASSERT_TRUE(comes_true([&] {
            for (const Transport transport : bus::transports) publish_word(producer, transport, 0x80402010, 0);
            feed.update(1);
            return feed.shown().has_value();
        }));
        EXPECT_EQ(screen.read(*feed.shown()), std::vector<std::uint32_t>(16, 0x80402010));
        EXPECT_NE(feed.status().find(describe(reason)), std::string::npos) << feed.status();
        EXPECT_EQ(producer.receipt()["consumers"].list().back()["fallback"].text(), describe(reason));
    }

    EglScreen screen;
    PictureFeed feed{{}, screen.textures()};
};

TEST_F(Pictures, AnotherGpuFallsBackToSharedMemoryAndSaysSo) {
    expect_fallback(bus::GpuIdentity{{1, 2, 3}, own_gpu().driver}, bus::Fallback::another_gpu);
}

TEST_F(Pictures, SoDoesADriverThatCannotExport) {
    expect_fallback(std::nullopt, bus::Fallback::cannot_export);
}

TEST_F(Pictures, SoDoesAnImageThatIsRefused) {
    expect_fallback(own_gpu(), bus::Fallback::import_failed);
}

TEST_F(Pictures, MemoryThatIsShorterThanItsPictureIsNeverRead) {
    bus::SlotMemory memory{{0, 1, {512, 512}, 4 * 512 * 512}, bus::make_memory(4096)};
    const unsigned texture = screen.textures()(0, memory.message.size);
    EXPECT_FALSE(copy_pixels(memory, texture));
    EXPECT_FALSE(copy_image(memory, texture));
}

TEST_F(Pictures, ARevokedCopyIsNotShownAndAStalledProducerGoesBlank) {
    bus::Producer producer({}, std::nullopt);
    bool hangs = false;
    PictureFeed slow({}, [&](std::size_t which, bus::Size size) {
        for (int second = 0; hangs && second < 3; ++second) publish_word(producer, Transport::shared_memory, 3, second);
        return screen.textures()(which, size);
    });
    ASSERT_TRUE(comes_true([&] {
        publish_word(producer, Transport::shared_memory, 1, 0);
        slow.update(10);
        return slow.shown().has_value();
    }));
    publish_word(producer, Transport::shared_memory, 2, 0);
    hangs = true;
    slow.update(11);
    EXPECT_EQ(screen.read(slow.shown().value()).front(), 1);
    hangs = false;
    slow.update(12);
    slow.update(14.9);
    EXPECT_EQ(screen.read(slow.shown().value()).front(), 3);
    slow.update(15.1);
    EXPECT_FALSE(slow.shown());
}

}  // namespace
}  // namespace fieldloom::obs
