package enforce

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/policy"
)

// A call that a hook has put to the user reaches the relay only if they said yes. The hook leaves a
// mark for the exact call, which the relay takes. A retry after a no passes the hook, and asks, again.

// askedFor is how long the user has to answer.
const askedFor = 30 * time.Minute

func (e *Enforcer) askedPath(call policy.Call) (string, error) {
	input, err := canon.JSON(call.Input)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(append([]byte(call.Tool+"\x00"), input...))
	return home.Project(e.root, "asked", hex.EncodeToString(sum[:16]))
}

// noteAsked can fail quietly: the relay then denies the call, and says why.
func (e *Enforcer) noteAsked(call policy.Call) {
	path, err := e.askedPath(call)
	if err != nil {
		return
	}
	marks, _ := os.ReadDir(filepath.Dir(path))
	for _, mark := range marks {
		if info, err := mark.Info(); err == nil && time.Since(info.ModTime()) > askedFor {
			_ = os.Remove(filepath.Join(filepath.Dir(path), mark.Name()))
		}
	}
	_ = safefile.Write(path, nil, safefile.Private)
}

func (e *Enforcer) wasAsked(call policy.Call) bool {
	path, err := e.askedPath(call)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && os.Remove(path) == nil && time.Since(info.ModTime()) <= askedFor
}
