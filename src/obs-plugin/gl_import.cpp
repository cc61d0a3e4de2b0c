#include "fieldloom/obs-plugin/gl_import.hpp"

#include <EGL/egl.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <thread>

#include "fieldloom/bus/mapping.hpp"

// The OpenGL function of that name, looked up once. EGL's addresses serve every context.
#define GL(name, Type)                                                                   \
    [] {                                                                                 \
        static const auto found = reinterpret_cast<Type>(eglGetProcAddress("gl" #name)); \
        return found;                                                                    \
    }()

namespace fieldloom::obs {
namespace {

bool has_extension(const char* name) {
    GLint count = 0;
    glGetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (GLint i = 0; i < count; ++i) {
        const auto* each = reinterpret_cast<const char*>(GL(GetStringi, PFNGLGETSTRINGIPROC)(GL_EXTENSIONS, i));
        if (std::strcmp(each, name) == 0) return true;
    }
    return false;
}

/// Clears the errors too. A lost context has one for ever.
bool had_errors() {
    int count = 0;
    while (count < 16 && glGetError() != GL_NO_ERROR) ++count;
    return count > 0;
}

/// Binds a texture for a while. OBS remembers what it bound, so that must come back.
class BoundTexture {
public:
    explicit BoundTexture(GLuint texture) {
        glGetIntegerv(GL_TEXTURE_BINDING_2D, &before_);
        glBindTexture(GL_TEXTURE_2D, texture);
    }
    ~BoundTexture() { glBindTexture(GL_TEXTURE_2D, before_); }

private:
    GLint before_ = 0;
};

struct ImportedImage {
    ~ImportedImage() {
        glDeleteTextures(1, &texture);
        GL(DeleteMemoryObjectsEXT, PFNGLDELETEMEMORYOBJECTSEXTPROC)(1, &memory);
    }

    GLuint memory = 0;
    GLuint texture = 0;
};

std::shared_ptr<ImportedImage> import_image(const bus::SlotMemory& slot) {
    const bus::SlotMessage& message = slot.message;
    // A software driver's memory is a file, and it would read past the end of a short one.
    struct stat file {};
    const bool is_file = fcntl(slot.descriptor.get(), F_GET_SEALS) >= 0 && fstat(slot.descriptor.get(), &file) == 0 &&
                         S_ISREG(file.st_mode);
    if (is_file && static_cast<std::uint64_t>(file.st_size) < message.bytes) return nullptr;

    auto image = std::make_shared<ImportedImage>();
    GL(CreateMemoryObjectsEXT, PFNGLCREATEMEMORYOBJECTSEXTPROC)(1, &image->memory);
    const GLint yes = GL_TRUE;
    const auto set_parameter = GL(MemoryObjectParameterivEXT, PFNGLMEMORYOBJECTPARAMETERIVEXTPROC);
    set_parameter(image->memory, GL_DEDICATED_MEMORY_OBJECT_EXT, &yes);
    const int given = fcntl(slot.descriptor.get(), F_DUPFD_CLOEXEC, 0);  // The driver's, if it succeeds.
    GL(ImportMemoryFdEXT, PFNGLIMPORTMEMORYFDEXTPROC)
    (image->memory, message.bytes, GL_HANDLE_TYPE_OPAQUE_FD_EXT, given);
    if (had_errors()) {
        close(given);
        return nullptr;
    }
    glGenTextures(1, &image->texture);
    const BoundTexture bound(image->texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_TILING_EXT, GL_OPTIMAL_TILING_EXT);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    const auto place = GL(TexStorageMem2DEXT, PFNGLTEXSTORAGEMEM2DEXTPROC);
    place(GL_TEXTURE_2D, 1, GL_RGBA8, message.size.width, message.size.height, image->memory, 0);
    return had_errors() ? nullptr : image;
}

}  // namespace

bus::Fallback obstacle_to_import(const std::optional<bus::GpuIdentity>& producer) {
    if (!producer) return bus::Fallback::cannot_export;
    if (!has_extension("GL_EXT_memory_object_fd") || !has_extension("GL_ARB_copy_image")) {
        return bus::Fallback::cannot_import;
    }
    bus::GpuIdentity own;
    GL(GetUnsignedBytevEXT, PFNGLGETUNSIGNEDBYTEVEXTPROC)(GL_DRIVER_UUID_EXT, own.driver.data());
    GL(GetUnsignedBytei_vEXT, PFNGLGETUNSIGNEDBYTEI_VEXTPROC)(GL_DEVICE_UUID_EXT, 0, own.device.data());
    return own == *producer ? bus::Fallback::none : bus::Fallback::another_gpu;
}

bool copy_image(bus::SlotMemory& memory, unsigned texture) {
    had_errors();
    if (!memory.opened) memory.opened = import_image(memory);
    if (!memory.opened) return false;
    const GLuint source = static_cast<const ImportedImage*>(memory.opened.get())->texture;
    const bus::Size size = memory.message.size;
    const auto copy = GL(CopyImageSubData, PFNGLCOPYIMAGESUBDATAPROC);
    copy(source, GL_TEXTURE_2D, 0, 0, 0, 0, texture, GL_TEXTURE_2D, 0, 0, 0, 0, size.width, size.height, 1);
    return !had_errors();
}

bool copy_pixels(bus::SlotMemory& memory, unsigned texture) {
    had_errors();
    const bus::Size size = memory.message.size;
    if (!memory.opened) memory.opened = bus::map_memory(memory.descriptor, size.bytes(), bus::Access::read);
    if (!memory.opened) return false;
    const BoundTexture bound(texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, memory.opened.get());
    return !had_errors();
}

void* make_fence() {
    return GL(FenceSync, PFNGLFENCESYNCPROC)(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

bool is_reached(void* fence, double patience_s) {
    const auto wait = GL(ClientWaitSync, PFNGLCLIENTWAITSYNCPROC);
    // By sleeping, since NVIDIA's own wait spins, for most of the CPU time that a picture costs.
    for (const double end_s = bus::now_s() + patience_s;; std::this_thread::sleep_for(std::chrono::microseconds(250))) {
        if (wait(static_cast<GLsync>(fence), GL_SYNC_FLUSH_COMMANDS_BIT, 0) != GL_TIMEOUT_EXPIRED) return true;
        if (bus::now_s() > end_s) return false;
    }
}

void drop_fence(void* fence) {
    GL(DeleteSync, PFNGLDELETESYNCPROC)(static_cast<GLsync>(fence));
}

}  // namespace fieldloom::obs
