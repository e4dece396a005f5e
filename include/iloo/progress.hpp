#pragma once

#include <cstddef>
#include <functional>

#include "iloo/error.hpp"

namespace iloo {

struct Progress {
    const char* stage;  ///< A string literal, such as "diagnosing", "fitting" or "testing"; "working" by default.
    /// The fraction of the current pass over the data that has started. A stage may make several passes.
    double fraction;
};

/// Thrown by the library function whose progress callback returned false. Its arguments are unchanged if they are
/// const.
class Cancelled : public Error {
public:
    Cancelled() : Error("the job was cancelled") {}
};

/// While it exists, every library function that this thread calls passes its progress to `callback`, between blocks of
/// work. The callback runs only on this thread, so it may call an interpreter; it must not call the library. It cancels
/// the job by returning false or by throwing, and the library function then throws `Cancelled` or that exception.
class ProgressObserver {
public:
    using Callback = std::function<bool(Progress)>;

    explicit ProgressObserver(Callback callback);
    ~ProgressObserver();
    ProgressObserver(const ProgressObserver&) = delete;
    ProgressObserver& operator=(const ProgressObserver&) = delete;

private:
    Callback callback_;
    const Callback* outer_callback_;
};

}  // namespace iloo
