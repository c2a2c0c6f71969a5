#pragma once

namespace kinfill::host {

/// From now on SIGUSR1, SIGTERM, SIGINT and SIGHUP ask for a stop instead of ending the process,
/// and a file size limit or a closed pipe makes a write fail.
void catch_signals();

/// Throws Stopped if this process has been asked to stop.
void obey_stop_request();

}  // namespace kinfill::host
