package enforce

import (
	"os"
	"path/filepath"
	"time"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Receipts do not name the client, so the time of an empty file says when its hook last ran.
func lastRunPath(root string, client hooks.Client) (string, error) {
	return home.Project(root, "hook-ran", string(client))
}

// noteRun serves diagnosis alone, so its failure changes nothing.
func noteRun(root string, client hooks.Client) {
	path, err := lastRunPath(root, client)
	if now := time.Now(); err == nil && os.IsNotExist(os.Chtimes(path, now, now)) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, nil, safefile.Private)
	}
}

// LastRun returns when one of the clients last put a call to the hook of the project at root, or the zero time.
func LastRun(root string, clients ...hooks.Client) (last time.Time) {
	for _, client := range clients {
		path, _ := lastRunPath(root, client)
		if info, err := os.Stat(path); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
