package deps

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

const toolTimeout = 10 * time.Minute

// A ToolError is a failure of npm or uv. One that the network caused matches [finding.ErrNotChecked].
type ToolError struct {
	Tool string
	// Output is the tool's own account, with addresses cut down to their host.
	Output string
}

func (e *ToolError) Error() string { return e.Tool + " failed:\n" + e.Output }

// Is looks for the words in which the tools report a registry that is down or slow, or a full disk.
func (e *ToolError) Is(target error) bool {
	if target == syscall.ENOSPC {
		return strings.Contains(strings.ToLower(e.Output), "no space left on device")
	}
	return target == finding.ErrNotChecked && slices.ContainsFunc([]string{
		"code ECONN", "code ETIMEDOUT", "code ENOTFOUND", "code EAI_AGAIN", "code ENETUNREACH", "code EHOSTUNREACH", "code ERR_SOCKET",
		"TIMEOUT", "code FETCH_ERROR", "code E429", "code E5", "Failed to fetch", "Failed to download", "timed out",
	}, func(sign string) bool { return strings.Contains(e.Output, sign) })
}

// NPM runs npm in dir, quietly and with short retries, and returns its standard output.
func NPM(ctx context.Context, dir string, args ...string) ([]byte, error) {
	// As variables, because an npm that is too old for one of them then ignores it.
	return run(ctx, dir, "npm", "install Node.js, which brings npm", args,
		"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false", "npm_config_loglevel=error",
		"npm_config_color=false", "npm_config_global=false", "npm_config_dry_run=false", "npm_config_workspaces=false", "npm_config_allow_git=none",
		"npm_config_fetch_retry_mintimeout=500", "npm_config_fetch_retry_maxtimeout=3000", "npm_config_fetch_timeout=60000")
}

// UV runs uv in dir, and returns its standard output. Of its files of settings only the [Indexes]
// count, since the rest would make a lock depend on who made it.
func UV(ctx context.Context, dir string, args ...string) ([]byte, error) {
	indexes, err := ReadIndexes()
	if err != nil {
		return nil, err
	}
	return run(ctx, dir, "uv", "install uv, which locks and installs Python servers", args,
		append(indexes.Env(), "UV_NO_CONFIG=1", "UV_NO_PROGRESS=1", "NO_COLOR=1")...)
}

func run(ctx context.Context, dir, tool, hint string, args []string, env ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &stdout, &stderr, time.Second
	cmd.Env = append(os.Environ(), env...)
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.Bytes(), nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, finding.NotChecked(fmt.Errorf("%s is not on PATH\nhint: %s", tool, hint))
	case ctx.Err() != nil:
		return nil, finding.NotChecked(fmt.Errorf("%s did not finish: %w", tool, ctx.Err()))
	}
	return nil, &ToolError{Tool: tool, Output: cmp.Or(account(stderr.String()), "  "+err.Error())}
}

// account returns the first lines of a tool's complaint, less the parts of addresses in which tokens travel.
func account(stderr string) string {
	address := regexp.MustCompile(`(https?://)(?:[^\s/]*@)?([\w.:\[\]-]*)[^\s)\x60]*`)
	var lines []string
	for line := range strings.Lines(address.ReplaceAllString(stderr, "$1$2")) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "npm error")); line != "" && !strings.Contains(line, "complete log of this run") && len(lines) < 12 {
			lines = append(lines, "  "+text.Clip(line, 300))
		}
	}
	return strings.Join(lines, "\n")
}
