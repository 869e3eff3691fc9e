package deps

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Request asks for the whole tree of one package at an exact version.
type Request struct {
	// Kind is [lock.NPM] or [lock.PyPI].
	Kind          lock.Kind
	Name, Version string
	// With, Extras and Python are as in a [lock.Source].
	With, Extras []string
	Python       string
	// Before, if set, leaves out dependencies that were published later.
	Before time.Time
	// Previous is an earlier lock, whose versions are kept where they still fit.
	Previous []byte
	// Npmrc is the project's .npmrc, if it has one that the caller trusts.
	Npmrc []byte
	// Raises are changes to Previous.
	Raises []Raise

	overrides map[string]string
}

// Make has npm or uv resolve the tree, in a scratch folder and without running any package's code.
func Make(ctx context.Context, r Request) ([]byte, error) {
	dir, err := os.MkdirTemp("", "mcpgate-lock-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if r.Raises != nil {
		if r.Previous, err = r.raised(ctx); err != nil {
			return nil, err
		}
	}
	output := path.Base(lock.DepsPath(r.Name, r.Kind))
	if err := safefile.Apply(dir, []safefile.Change{{Path: output, Data: r.Previous}}); err != nil {
		return nil, err
	}
	resolve := r.npm
	if r.Kind == lock.PyPI {
		resolve = r.uv
	}
	header, err := resolve(ctx, dir, output)
	if err != nil {
		return nil, err
	}
	data, err := safefile.Read(filepath.Join(dir, output))
	return append([]byte(header), text.LF(data)...), err
}

// Made reports whether a dependency lock was made for the same packages as r asks for.
func (r Request) Made(data []byte) bool {
	if r.Kind == lock.PyPI {
		return bytes.Contains(text.LF(data), []byte(r.requestedComment()))
	}
	have, err := PackageJSON(data)
	want, _ := r.packageJSON()
	return err == nil && bytes.Equal(have, want)
}

func (r Request) packageJSON() ([]byte, error) {
	project := npmProject{Name: "mcp-server", Dependencies: map[string]string{}, Overrides: r.overrides}
	for _, requirement := range r.With {
		name, version, _ := strings.Cut(requirement[1:], "@")
		project.Dependencies[requirement[:1]+name] = cmp.Or(version, "*")
	}
	project.Dependencies[r.Name] = r.Version
	return json.Marshal(project, json.Deterministic(true))
}

func (r Request) npm(ctx context.Context, dir, _ string) (header string, err error) {
	manifest, err := r.packageJSON()
	if err != nil {
		return "", err
	}
	if err := safefile.Apply(dir, []safefile.Change{{Path: "package.json", Data: manifest}, {Path: ".npmrc", Data: r.Npmrc, Mode: safefile.Private}}); err != nil {
		return "", err
	}
	// The last line overrules settings of the user's that would change the file.
	args := []string{
		"install", "--package-lock-only", "--ignore-scripts", "--omit-lockfile-registry-resolved",
		"--package-lock", "--save", "--lockfile-version=3", "--format-package-lock", "--install-strategy=hoisted", "--no-legacy-peer-deps",
	}
	if !r.Before.IsZero() {
		args = append(args, "--before="+r.Before.UTC().Format(time.RFC3339))
	}
	_, err = NPM(ctx, dir, args...)
	return "", err
}

// The oldest Python that the MCP SDK runs on, and the newest floor that is tried unasked.
const oldestPython, newestFloor = 10, 14

func (r Request) requirements() []string {
	requirement := r.Name
	if len(r.Extras) > 0 {
		requirement += "[" + strings.Join(r.Extras, ",") + "]"
	}
	return append([]string{requirement + "==" + r.Version}, r.With...)
}

func (r Request) requestedComment() string {
	return fmt.Sprintf("# requested: %q on %s\n", r.requirements(), cmp.Or(r.floor(), "any Python"))
}

// floor returns the version in a Python setting, which uv also takes as "python3.12" or ">=3.12".
func (r Request) floor() string { return regexp.MustCompile(`3(\.\d+)+`).FindString(r.Python) }

func (r Request) uv(ctx context.Context, dir, output string) (header string, err error) {
	for _, extra := range r.Extras {
		if lock.CheckTarget(lock.PyPI, extra) != nil {
			return "", fmt.Errorf("%q is not the name of an extra", extra)
		}
	}
	input := strings.Join(r.requirements(), "\n")
	if err := safefile.Write(filepath.Join(dir, uvInput), []byte(input), safefile.Shared); err != nil {
		return "", err
	}
	compile := func(python string) (string, error) {
		// Building a source distribution would run its code, hence wheels only.
		args := []string{
			"pip", "compile", uvInput, "--output-file", output, "--quiet", "--generate-hashes", "--universal",
			"--python-version", python, "--only-binary", ":all:", "--no-header",
		}
		if !r.Before.IsZero() {
			args = append(args, "--exclude-newer", r.Before.UTC().Format(time.RFC3339))
		}
		_, err := UV(ctx, dir, args...)
		return pythonComment + ">=" + python + "\n" + r.requestedComment(), err
	}
	if floor := r.floor(); floor != "" {
		return compile(floor)
	}
	// The tree should serve the oldest Python that it can, and only resolving shows which that is.
	for minor := oldestPython; ; minor++ {
		header, err = compile(fmt.Sprintf("3.%d", minor))
		if failure, ok := errors.AsType[*ToolError](err); !ok || minor == newestFloor || !strings.Contains(failure.Output, "Python") {
			return header, err
		}
	}
}
