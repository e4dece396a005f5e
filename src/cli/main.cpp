#include <csignal>
#include <exception>
#include <new>

#include "cli/config.hpp"
#include "cli/messages/log.hpp"
#include "output/files/output_file.hpp"

int main(int argc, char** argv) {
    using namespace iloo;
    using namespace iloo::cli;
    try {
        output::reserve_standard_streams();
        output::install_signal_handlers();
        return std::to_underlying(
            std::visit([](const auto& config) { return run_command(config); }, parse_command_line(argc, argv)));
    } catch (const UsageError& error) {
        log_error(error.what());
        return std::to_underlying(ExitStatus::bad_usage);
    } catch (const output::ClosedPipe&) {
        // A shell prints no message for a process that SIGPIPE terminates.
        std::signal(SIGPIPE, SIG_DFL);
        std::raise(SIGPIPE);
    } catch (const std::bad_alloc&) {
        log_error("out of memory; request more, or split a classic job by group or by rows (see `iloo depth --help`)");
    } catch (const std::exception& error) {
        log_error(error.what());
    }
    return std::to_underlying(ExitStatus::bad_data);
}
