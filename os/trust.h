// Checks of the paths that other users may have prepared. docs/reference/trust.md has the rules.
// Each throws InputError, and passes what does not exist yet.
#pragma once

#include <filesystem>

namespace weir::os {

// As root: refuses a path that leads through a folder or a link of another user, who could send
// root's writes anywhere. The user who ran sudo is no other, nor is an owner of the working folder
// or of one above it.
void require_trusted_path(const std::filesystem::path& path);

// The same for a folder whose content root acts on, and to which no other user may be able to
// write. `option` is how the user chooses it.
void require_private_folder(const std::filesystem::path& folder, std::string_view option);

// For any user, and a path that is taken as given. In a folder that everybody can write to, such as
// /tmp, it refuses a file, a link or a folder of another user, who may have put it there first.
// Returns whether the last name exists; if not, that user may still make it.
bool require_not_squatted(const std::filesystem::path& path);

// For a name that Weir chose within a folder: refuses a pipe, a device, a socket, or a link that
// Weir did not make.
void require_no_special_file(const std::filesystem::path& path);

}  // namespace weir::os
