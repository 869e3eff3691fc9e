package evidence

import (
	"strings"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/lock"
)

// lockedHashes returns the hashes by which an npm or PyPI entry's own package is installed. It
// returns none for a dependency lock that cannot be read, which is a finding of its own.
func lockedHashes(files lock.Files, name string, e *lock.Entry) []string {
	if e.RegistryType == lock.NPM {
		return strings.Fields(e.NPMIntegrity.Integrity)
	}
	file := lock.DepsPath(name, e.RegistryType)
	data, _ := lock.ReadLocked(files, file, e.Deps)
	tree, _ := deps.Parse(file, data)
	if own := tree.Direct(e.Identifier); own != nil {
		return own.Hashes
	}
	return nil
}
