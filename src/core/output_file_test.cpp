#include "fieldloom/core/output_file.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "fieldloom/core/error.hpp"

namespace fieldloom::core {
namespace {

namespace fs = std::filesystem;

class OutputFileTest : public testing::Test {
protected:
    void SetUp() override {
        std::string name = testing::TempDir() + "fieldloom-XXXXXX";
        folder = mkdtemp(name.data());
        write_file(folder / "result", "old");
    }
    void TearDown() override { fs::remove_all(folder); }

    /// Every file's name and first word.
    std::string contents() const {
        std::string all;
        for (const fs::path& path : fs::directory_iterator(folder)) {
            std::string word;
            std::ifstream(path) >> word;
            all += path.filename().string() + "=" + word;
        }
        return all;
    }

    fs::path folder;
};

TEST_F(OutputFileTest, CommitReplacesTheOldFile) {
    write_file(folder / "result", "new");
    EXPECT_EQ(contents(), "result=new");
}

TEST_F(OutputFileTest, AnAbandonedFileLeavesTheOldOne) {
    {
        const OutputFile file(folder / "result");
        std::ofstream(file.partial_path()) << "half";
    }
    EXPECT_EQ(contents(), "result=old");
}

TEST_F(OutputFileTest, TerminationLeavesNoPartialFile) {
    const auto write_until_killed = [&] {
        const OutputFile first(folder / "result");
        const OutputFile second(folder / "other");
        std::raise(SIGTERM);
    };
    EXPECT_EXIT(write_until_killed(), testing::KilledBySignal(SIGTERM), "");
    EXPECT_EQ(contents(), "result=old");
}

TEST_F(OutputFileTest, AMissingFolderFails) {
    EXPECT_THROW(write_file(folder / "missing" / "result", "new"), Failure);
}

}  // namespace
}  // namespace fieldloom::core
