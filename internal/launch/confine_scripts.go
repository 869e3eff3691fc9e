package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/internal/text"
)

// confinesScripts reports whether the server has install scripts that must run in the sandbox. They
// do whenever the server would, and so a tree that 'lock' tries out is not the one that runs unconfined.
func (r Request) confinesScripts() (bool, error) {
	if !r.Pinned.AllowScripts {
		return false, nil
	}
	r.Progress = nil // the start of the server gives the same warnings
	return r.confined()
}

// runScripts runs the install scripts of a tree. They can write only there, and get no variable of the user's.
func runScripts(ctx context.Context, dir string) error {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	ready := &Ready{Target: mcp.Target{Path: "npm", Env: environ(inherited)}, Placeholders: mcp.Placeholders{}}
	c := newCell(ready, sandbox.Places{Home: userHome, Data: filepath.Join(dir, "node_modules")}, true, "node", "python3")
	c.Read, c.Network = append(c.Read, dir), true
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "npm", "rebuild", "--ignore-scripts=false", "--loglevel=error", "--no-update-notifier")
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, c.Target.Env, time.Second
	release, err := c.Confine(cmd)
	if err != nil {
		return err
	}
	defer release()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\nhint: its install scripts ran in a sandbox; if they need more and you trust them, set MCPM_DISABLE_CONFINE=1",
			&deps.ToolError{Tool: "npm", Output: cmp.Or(text.Clip(strings.TrimSpace(string(out)), 2000), err.Error())})
	}
	return nil
}
