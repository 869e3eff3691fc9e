package safefile

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const tempPrefix = ".mcpgate-tmp-"

// claims are the folders in which a writer has temporary files. It holds a shared lock on each, so
// whoever gets that lock alone knows that all such files there are the remains of a kill.
type claims map[string]*os.File

func (c claims) claim(dir string) {
	if _, claimed := c[dir]; !claimed {
		Sweep(dir)
		if c[dir], _ = os.Open(dir); c[dir] != nil {
			share(c[dir])
		}
	}
}

func (c claims) release() {
	for _, folder := range c {
		_ = folder.Close() // it accepts nil
	}
}

// Sweep removes the temporary files of writers that were killed.
func Sweep(dir string) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	defer folder.Close()
	idle := alone(folder)
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if !strings.HasPrefix(name, tempPrefix) {
			continue
		}
		// Some systems cannot lock a folder. There age decides.
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && (idle || time.Since(info.ModTime()) >= time.Minute) {
			_ = os.Remove(path)
		}
	}
}
