package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// The reasons for having no surface that say nothing of the server, because it was not tried.
const (
	notStarted = "the server is disabled"
	notDialled = "it was locked offline"
)

const noProgram = "its program was not found"

// A sighting is a surface file's content or, if that is nil, the reason for having none.
type sighting struct {
	data   []byte
	reason string
}

// captureAll gives the entry its surface, and those of the clients under whose override it differs.
func (j *lockJob) captureAll(ctx context.Context) error {
	for _, client := range append([]string{""}, j.server.Variants()...) {
		seen, err := j.surface(ctx, client)
		if err != nil {
			return err
		}
		name, capture := lock.SurfacePath(j.Name, client), lock.Capture{NotCaptured: seen.reason}
		if seen.data != nil {
			capture.Surface = lock.FileDigest(name, seen.data)
		}
		switch {
		case client == "":
			j.entry.Capture = capture
		case capture == j.entry.Capture:
			continue
		case j.entry.Overrides == nil:
			j.entry.Overrides = map[string]lock.Capture{client: capture}
		default:
			j.entry.Overrides[client] = capture
		}
		if seen.data != nil && j.intact(name, capture.Surface) == nil {
			j.store(name, seen.data)
			j.warnOfText(name, seen.data)
			j.warnOfSchemas(seen.data)
		}
	}
	return nil
}

// warnOfText shows what is suspicious in a surface that is about to be written, and so to be reviewed.
func (j *lockJob) warnOfText(name string, data []byte) {
	const most = 10
	source, count := finding.NewSource(name, data), 0
	for f := range detect.ByText(detect.Surface(data)) {
		if count++; count <= most {
			j.warnf("%s: suspicious text (%s): %s", source.Span(f.Start, f.End), f.Signature, f.Excerpt)
		}
	}
	if count > most {
		j.warnf("%s has %d more such findings", name, count-most)
	}
}

// warnOfSchemas names a fault for which Claude Code silently drops every tool of the server, and which
// the lock would keep. An old release often has it once its dependencies have moved on.
func (j *lockJob) warnOfSchemas(surface []byte) {
	for _, tool := range frame.Elements(frame.Get(surface, "tools")) {
		if schema := frame.Get(tool, "inputSchema"); schema != nil && frame.Text(frame.Get(schema, "type")) != "object" {
			j.warnf("its tool %q has an input schema that is not of type \"object\", so clients may drop all its tools\nhint: try another version of the server",
				text.Clip(frame.Text(frame.Get(tool, "name")), 80))
			return
		}
	}
}

// locked returns what the old entry has for the client, if that still describes what would be started.
func (j *lockJob) locked(client string) (old sighting, applies bool) {
	if !j.unchanged() || !sameEntries(map[string]*lock.Entry{"": {Artifact: j.old.Artifact}}, map[string]*lock.Entry{"": {Artifact: j.entry.Artifact}}) {
		return sighting{}, false
	}
	capture, differs := j.old.Overrides[client]
	if !differs {
		capture, client = j.old.Capture, ""
	}
	return sighting{j.intact(lock.SurfacePath(j.Name, client), capture.Surface), capture.NotCaptured}, true
}

// wanted reports whether any client starts the server with that client's inputs.
func (j *lockJob) wanted(client string) bool {
	enables := func(other string) bool {
		return !j.server.For(other).Off() && !slices.Contains(j.server.Variants(), other)
	}
	return !j.server.For(client).Off() || client == "" && slices.ContainsFunc(slices.Collect(maps.Keys(j.server.Overrides)), enables)
}

func (j *lockJob) surface(ctx context.Context, client string) (sighting, error) {
	kind := j.entry.RegistryType
	old, applies := j.locked(client)
	if old.data != nil && (kind != lock.Command || j.keepSurfaces) && !j.updating() {
		return old, nil
	}
	// What this machine cannot do must not undo what another did, nor reword it.
	fallback := func(reason string) sighting {
		if old.data != nil || old.reason != "" && (reason == notStarted || reason == notDialled || old.reason != notStarted && old.reason != notDialled) {
			return old
		}
		return sighting{reason: reason}
	}
	if !j.wanted(client) {
		return fallback(notStarted), nil
	}
	data, err := j.capture(ctx, client)
	if err == nil {
		if old.data == nil && old.reason == "" && applies && j.manifest.Pin(j.Name, client, j.old).Surface != lock.FileDigest(".json", data) {
			j.warnf("its surface is no longer the one that was locked; review the change")
		}
		return sighting{data: data}, nil
	}
	installed := kind == lock.NPM || kind == lock.PyPI
	// A tree that cannot be installed, or lacks its program, would never start for anyone.
	broken := installed && (errors.As(err, new(*deps.ToolError)) || errors.Is(err, finding.ErrNotChecked) && !j.Offline || errors.Is(err, exec.ErrNotFound))
	lost := applies && old.data == nil && old.reason == ""
	if safefile.DiskFault(err) || broken && !applies || lost && (broken || errors.Is(err, finding.ErrNotChecked)) {
		return sighting{}, err
	}
	if errors.Is(err, mcp.ErrOAuth) {
		j.OAuth, err = true, fmt.Errorf("%w\nhint: run 'mcpgate login %s', and lock again", err, text.ShellWord(j.Name))
	}
	what := surfaceUnder(client)
	if old.data != nil {
		j.warnf("%s stays as it was locked, since it cannot be captured here: %v", what, err)
	} else {
		j.warnf("%s was not captured: %v%s", what, err, j.scriptsHint(err))
	}
	return fallback(j.whyNot(err)), nil
}

func surfaceUnder(client string) string {
	if client == "" {
		return "its surface"
	}
	return "its surface under " + client
}

// capture starts or dials the server, and returns its surface as a file.
func (j *lockJob) capture(ctx context.Context, client string) ([]byte, error) {
	kind := j.entry.RegistryType
	if j.Offline && (kind == lock.URL || kind == lock.OCI) {
		return nil, finding.NotChecked(errors.New("that needs the network\nhint: run 'mcpgate lock' without --offline"))
	}
	if kind != lock.URL {
		defer j.slot()()
	}
	request := launch.Request{
		Root: j.Root, Files: workspace.Overlay{Base: j.files, Changes: j.changes}, Pinned: j.manifest.Pin(j.Name, client, &j.entry),
		TrustNpmrc: true, Confine: launch.Trial, Given: j.given, Offline: j.Offline, Progress: j.Progress,
	}
	ready, err := launch.Prepare(ctx, request)
	if err == nil && kind == lock.OCI {
		err = launch.Install(ctx, request) // or the pull would count against the time to answer
	}
	if err != nil {
		return nil, err
	}
	j.Progress("%s: capturing %s", j.Name, surfaceUnder(client))
	surface, err := mcp.Capture(ctx, ready.Target, ready.Placeholders)
	if err != nil {
		return nil, err
	}
	return surface.Marshal()
}

// whyNot sorts a failure into words that hold nothing of this machine, and nothing that the server said.
func (j *lockJob) whyNot(err error) string {
	unset, isUnset := errors.AsType[*launch.UnsetError](err)
	switch {
	case isUnset && lock.IsVariableName(unset.Name):
		return "it needs " + unset.Name
	case isUnset:
		return "it needs a file that was missing"
	case errors.Is(err, mcp.ErrOAuth):
		return "it asks for an OAuth sign-in"
	case errors.Is(err, exec.ErrNotFound):
		return noProgram
	case j.Offline && errors.Is(err, finding.ErrNotChecked):
		return notDialled
	case j.entry.RegistryType == lock.URL:
		return lock.DidNotAnswer
	}
	return lock.DidNotStart
}

// scriptsHint names the install scripts that were not run, if they may be why the server did not start.
func (j *lockJob) scriptsHint(err error) string {
	if j.tree == nil || j.server.AllowScripts || strings.Contains(err.Error(), "\nhint: ") {
		return ""
	}
	for _, p := range j.tree.Packages {
		if p.InstallScript {
			return "\nhint: the install script of " + p.Name + " was not run; if the server needs it, set allowScripts: true"
		}
	}
	return ""
}
