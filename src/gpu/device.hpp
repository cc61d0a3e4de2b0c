#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fieldloom::gpu {

/// Handles share what they name, and recorded commands hold theirs until they have run.
/// Every handle must be dropped before its device.
using Buffer = std::shared_ptr<struct BufferObject>;
using Image = std::shared_ptr<struct ImageObject>;
using Kernel = std::shared_ptr<struct KernelObject>;

enum class Format {
    r8_unorm,
    r32_float,
    r32_uint,
    rg32_uint,
    rgba16_float,
    rgba32_float,
    rgba32_uint,
    rgba8_unorm,
    rgba8_srgb,
    bgra8_srgb
};

/// Memory that processes share: an opaque file descriptor of a dedicated, device-local allocation.
struct SharedMemory {
    int descriptor = -1;
    std::uint64_t bytes = 0;  ///< Of the allocation, which may be more than its contents need.
};

/// Each run takes what is shared from the external queue family, and hands it back, an image in the layout for reading
/// by shaders. Both sides must make the buffer or image alike, on the same device. Nothing makes one wait for the
/// other.
struct Sharing {
    std::optional<SharedMemory> imported;  ///< The descriptor stays the caller's. Without it, new memory to export.
};

struct BufferSetup {
    std::size_t bytes = 0;             ///< A multiple of 4.
    Format texels = Format::r32_uint;  ///< How it reads when bound as Slot::texel_buffer.
    bool host_readable = false;
    std::optional<Sharing> sharing;
};

/// Shaders may both store to an image and sample it, bilinearly and clamped to its edges.
struct ImageSetup {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    Format format = Format::rgba16_float;
    std::uint32_t layers = 0;        ///< 1 or more makes it an array.
    std::optional<Sharing> sharing;  ///< A shared image is only sampled and copied to.
};

/// How a shader declares a binding. lavapipe reads a storage buffer one invocation at a time but texels eight at
/// a time, so inner loops should read texel buffers and images.
enum class Slot { uniform_buffer, storage_buffer, texel_buffer, storage_image, sampled_image };

/// A number of invocations. A dispatch is rounded up to whole groups, so kernels must ignore those past the edge.
struct Grid {
    std::uint32_t width = 1;
    std::uint32_t height = 1;
};

/// Takes the place of a Grid: three words of a buffer, which say how many groups to run when the time comes.
struct IndirectGrid {
    const Buffer& buffer;
    std::size_t offset = 0;
};

struct KernelSetup {
    std::span<const std::uint32_t> spirv;  ///< A compute shader, with at most 128 bytes of push constants.
    std::vector<Slot> slots;               ///< Bindings 0, 1, ... of set 0.
    Grid group{8, 8};                      ///< The local size that the shader declares.
    std::vector<std::uint32_t> constants;  ///< Specialisation constants 0, 1, ...
};

/// A buffer or an image, for one call of dispatch().
struct Binding {
    Binding(const Buffer& bound) : buffer(&bound) {}
    Binding(const Image& bound) : image(&bound) {}

    const Buffer* buffer = nullptr;
    const Image* image = nullptr;
};

using BindingSetup = std::variant<BufferSetup, ImageSetup>;

struct Limits {
    std::uint64_t buffer_bytes = 0;
    std::uint64_t buffer_texels = 0;
    std::uint32_t image_side = 0;
    bool has_doubles = false;
};

struct DeviceSetup {
    /// If set, Khronos's validation layer runs, with synchronisation validation, and sends each warning and error here.
    std::function<void(std::string_view)> on_validation_message;
    std::vector<const char*> instance_extensions;
    std::vector<const char*> device_extensions;
};

/// Vulkan's own handles, for those files of this layer that use its C interface.
struct NativeHandles {
    void (*get_instance_function)() = nullptr;  ///< vkGetInstanceProcAddr.
    void* instance = nullptr;
    void* adapter = nullptr;
    void* device = nullptr;
    void* queue = nullptr;
    std::uint32_t queue_family = 0;
};

/// The best Vulkan 1.3 device and one list of commands for it. One thread at a time.
/// Whatever fails throws core::Failure; without a driver, its message says what to install.
class Device {
public:
    explicit Device(DeviceSetup setup = {});
    ~Device();

    const std::string& name() const;
    Limits limits() const;
    bool is_software() const;

    /// New buffers and images hold undefined values.
    Buffer create_buffer(const BufferSetup& setup);
    Image create_image(const ImageSetup& setup);
    /// Of something made to be exported. The descriptor is the caller's to close.
    SharedMemory export_memory(Binding shared);
    /// The driver gets it at its first dispatch, so one that is never used costs nothing. The SPIR-V must outlive it.
    Kernel create_kernel(const KernelSetup& setup);
    /// The driver gets it now. Unlike the rest, any thread may call this and the next at any time.
    Kernel compile_kernel(const KernelSetup& setup);
    /// How the things that its last dispatch bound were made.
    static std::vector<BindingSetup> last_bound(const Kernel& kernel);
    /// The memory that the driver took for it.
    static std::size_t bytes_of(const Image& image);
    /// What a host-readable buffer held when run() last returned.
    static std::span<const std::uint8_t> contents(const Buffer& buffer);

    /// These record a command. Offsets and sizes are in bytes, and offsets are multiples of 4.
    void upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes);
    void fill(const Buffer& buffer, std::uint32_t word, std::size_t offset = 0, std::size_t bytes = SIZE_MAX);
    void copy(const Buffer& from, const Buffer& to);
    /// Only into a shared image.
    void copy(const Buffer& from, const Image& to);
    template <class Constants>
    void dispatch(const Kernel& kernel, Grid grid, std::initializer_list<Binding> bindings,
                  const Constants& constants) {
        bind(kernel, bindings, std::as_bytes(std::span(&constants, 1)));
        launch(kernel, grid);
    }
    template <class Constants>
    void dispatch_indirect(const Kernel& kernel, IndirectGrid grid, std::initializer_list<Binding> bindings,
                           const Constants& constants) {
        bind(kernel, bindings, std::as_bytes(std::span(&constants, 1)));
        launch(grid);
    }
    /// A dispatch of no groups.
    void dispatch_nothing(const Kernel& kernel, std::span<const Binding> bindings);
    /// Commands may overlap unless this stands between them.
    void barrier();

    /// Notes the time at which all that was recorded so far has ended. Gives the mark's number in this run.
    std::uint32_t mark();
    /// From one mark of the last run to a later one. It waits for nothing.
    double seconds_between(std::uint32_t first, std::uint32_t last) const;

    /// Runs what was recorded and waits for it.
    void run();

    NativeHandles native() const;
    static void* native(const Buffer& buffer);

    /// The sum over every upload().
    std::uint64_t uploaded_bytes() const;

private:
    void bind(const Kernel& kernel, std::span<const Binding> bindings, std::span<const std::byte> constants);
    void launch(const Kernel& kernel, Grid grid);
    void launch(IndirectGrid grid);

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::gpu
