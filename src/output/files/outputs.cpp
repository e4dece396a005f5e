#include "output/files/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "input/containers/stored_tables.hpp"

namespace iloo::output {

Outputs::Outputs(std::span<const std::string> inputs) {
    for (const std::string& path : inputs) {
        if (!path.empty()) input_identities_.push_back(get_file_identity(input::strip_table_name(path), STDIN_FILENO));
    }
}

OutputFile* Outputs::open(const std::string& path) {
    if (path.empty()) return nullptr;
    const std::string identity = get_file_identity(path, STDOUT_FILENO);
    const auto check_distinct = [&](const std::vector<std::string>& identities, std::string_view role) {
        if (identity.empty() || !std::ranges::contains(identities, identity)) return;
        throw Error(fmt::format("cannot write {}: it is also {}; choose another name",
                                path == "-" ? "standard output" : path, role));
    };
    check_distinct(input_identities_, "an input");
    check_distinct(output_identities_, "another output");
    output_identities_.push_back(identity);
    return &files_.emplace_back(path);
}

bool Outputs::shares_stderr() const {
    return std::ranges::any_of(files_, [](const OutputFile& file) { return file.destination_.shares_stderr(); });
}

void Outputs::commit_after(const std::function<void()>& write_main) {
    const auto commit_all = [&] {
        std::vector<Destination*> destinations;
        destinations.reserve(files_.size());
        for (OutputFile& file : files_) destinations.push_back(&file.finish());
        Destination::commit(destinations);
    };
    try {
        write_main();
    } catch (const ClosedPipe&) {
        commit_all();
        throw;
    }
    commit_all();
}

}  // namespace iloo::output
