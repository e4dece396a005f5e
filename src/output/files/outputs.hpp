#pragma once

#include <deque>
#include <span>
#include <vector>

#include "output/files/output_file.hpp"

namespace iloo::output {

/// The outputs of a run. They are opened before the analysis starts, and none is committed unless all are complete.
class Outputs {
public:
    explicit Outputs(std::span<const std::string> inputs);

    /// Returns null if `path` is empty. Throws Error if the file is also an input or another output.
    OutputFile* open(const std::string& path);

    /// Returns whether any output shares its file with standard error, so that log lines could interleave with it.
    bool shares_stderr() const;

    /// Calls `write_main`, then commits every file. If it throws ClosedPipe, the files are committed before the
    /// rethrow.
    void commit_after(const std::function<void()>& write_main);

private:
    std::vector<std::string> input_identities_;
    std::vector<std::string> output_identities_;
    std::deque<OutputFile> files_;
};

}  // namespace iloo::output
