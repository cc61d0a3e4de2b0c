#pragma once

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <stdexcept>

#include "fieldloom/obs-plugin/picture_feed.hpp"

namespace fieldloom::obs {

/// Stands in for OBS: an OpenGL 3.3 context on the first EGL device, and two textures of the format that OBS uses.
class EglScreen {
public:
    EglScreen() {
        EGLDeviceEXT device = nullptr;
        EGLint count = 0;
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"))(1, &device, &count);
        EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
        const std::array<EGLint, 5> version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
        if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE) throw std::runtime_error("there is no EGL device");
        eglBindAPI(EGL_OPENGL_API);
        EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version.data());
        if (context == EGL_NO_CONTEXT) throw std::runtime_error("there is no OpenGL 3.3");
        eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
        glGenTextures(2, names_.data());
    }

    PictureFeed::Textures textures() {
        return [this](std::size_t which, bus::Size size) {
            if (std::exchange(sizes_.at(which), size) == size) return names_.at(which);
            glBindTexture(GL_TEXTURE_2D, names_.at(which));
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 0);
            glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, size.width, size.height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                         nullptr);
            return names_.at(which);
        };
    }

    std::vector<std::uint32_t> read(const PictureFeed::Shown& shown) const {
        std::vector<std::uint32_t> pixels(shown.size.bytes() / 4);
        glBindTexture(GL_TEXTURE_2D, names_.at(shown.texture));
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
        return pixels;
    }

private:
    std::array<GLuint, 2> names_{};
    std::array<bus::Size, 2> sizes_{};
};

}  // namespace fieldloom::obs
