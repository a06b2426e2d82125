// For a program that has something to save when it is told to end.
#pragma once

namespace weir::os {

// From here on SIGINT and SIGTERM end nothing and interrupt no wait: they are only noted. A broken
// pipe becomes an ordinary error, since Ctrl-C also ends whatever reads the output.
void note_end_requests();
bool is_end_requested();

}  // namespace weir::os
