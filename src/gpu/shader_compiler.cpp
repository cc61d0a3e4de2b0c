#include "fieldloom/gpu/shader_compiler.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <deque>
#include <sstream>

namespace fieldloom::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_include = 32;

class Reader final : public glslang::TShader::Includer {
public:
    Reader(const ShaderSource& source, Compilation& compilation) : source_(source), compilation_(compilation) {}

    IncludeResult* read(const fs::path& given) {
        const fs::path path = given.lexically_normal();
        compilation_.files.try_emplace(path, core::stamp_of(path));
        std::optional<std::string> contents = core::read_file(path);
        if (!contents) return refuse("cannot read " + path.string());
        if (contents->starts_with("\xEF\xBB\xBF")) contents->erase(0, 3);  // Some editors write a byte order mark.
        return keep(path.string(), std::move(*contents) + "\n");
    }

    IncludeResult* includeLocal(const char* name, const char* includer, std::size_t depth) override {
        if (depth > deepest_include) return refuse("it includes itself");
        return read(fs::path(includer).parent_path() / name);
    }

    /// glslang also comes here when includeLocal() has failed, and reports this answer.
    IncludeResult* includeSystem(const char* name, const char* includer, std::size_t depth) override {
        const auto found = source_.named.find(name);
        return found != source_.named.end() ? read(found->second) : includeLocal(name, includer, depth);
    }

    void releaseInclude(IncludeResult* /*result*/) override {}

private:
    /// A result without a name is an error, and its text says why.
    IncludeResult* refuse(std::string why) { return keep("", std::move(why)); }

    IncludeResult* keep(const std::string& name, std::string text) {
        const std::string& kept = texts_.emplace_back(std::move(text));
        return &results_.emplace_back(name, kept.c_str(), kept.size(), nullptr);
    }

    const ShaderSource& source_;
    Compilation& compilation_;
    std::deque<std::string> texts_;
    std::deque<IncludeResult> results_;
};

std::string errors_in(const std::string& log) {
    constexpr std::string_view mark = "ERROR: ";
    std::istringstream lines(log);
    std::string errors;
    for (std::string line; std::getline(lines, line);) {
        const bool only_sums_up = line.find("compilation terminated") != std::string::npos ||
                                  line.find("compilation errors") != std::string::npos;
        if (line.empty() || line.starts_with("WARNING") || only_sums_up) continue;
        errors += (errors.empty() ? "" : "\n") + line.substr(line.starts_with(mark) ? mark.size() : 0);
    }
    return errors.empty() ? log : errors;
}

}  // namespace

Compilation compile_shader(const ShaderSource& source) {
    [[maybe_unused]] static const bool ready = glslang::InitializeProcess();
    Compilation compilation;
    Reader reader(source, compilation);
    const Reader::IncludeResult& main = *reader.read(source.main);
    if (main.headerName.empty()) {
        compilation.errors = main.headerData;
        return compilation;
    }
    glslang::TShader shader(EShLangCompute);
    const char* name = main.headerName.c_str();
    shader.setStringsWithLengthsAndNames(&main.headerData, nullptr, &name, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
    const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    if (!shader.parse(GetDefaultResources(), 460, false, rules, reader)) {
        compilation.errors = errors_in(shader.getInfoLog());
        return compilation;
    }
    glslang::TProgram program;
    program.addShader(&shader);
    if (program.link(rules)) {
        glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), compilation.spirv);
    } else {
        compilation.errors = errors_in(program.getInfoLog());
    }
    return compilation;
}

}  // namespace fieldloom::gpu
