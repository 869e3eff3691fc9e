package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A lockJob locks one server.
type lockJob struct {
	*locker
	Outcome
	server *lock.Server
	// old is nil for a server that was not locked.
	old     *lock.Entry
	entry   lock.Entry
	changes []safefile.Change
	// tree is nil for a kind that has none.
	tree *deps.Tree
	// listing is nil unless the MCP Registry was asked.
	listing *registry.Listing
	// announced says that the user has been told that the server is being resolved.
	announced bool
	// given holds the values that the user has typed, which are not stored yet.
	given map[string]string
}

func (j *lockJob) run(ctx context.Context) {
	j.entry.Spec = j.server.Spec()
	if j.agent != nil && j.settleForAgent() {
		return
	}
	err := j.resolve(ctx)
	if err == nil {
		err = j.attest(ctx)
	}
	if err == nil {
		if j.sameRelease() {
			j.entry.Trust = j.old.Trust
		}
		err = j.captureIfTrusted(ctx)
	}
	switch {
	case err != nil:
		j.Action, j.Err, j.Reason = Failed, err, portable(err)
		return
	case j.old == nil:
		j.Action = Added
	case len(j.changes) == 0 && sameEntries(map[string]*lock.Entry{"": j.old}, map[string]*lock.Entry{"": &j.entry}):
		j.Action = Kept
	default:
		j.Action = Updated
	}
	if j.Version = shownVersion(&j.entry); j.old != nil && shownVersion(j.old) != j.Version {
		j.Previous = shownVersion(j.old)
	}
}

// sameRelease reports whether the old entry's trust speaks of what is now locked.
func (j *lockJob) sameRelease() bool {
	old, now := j.old, &j.entry
	return old != nil && old.Version == now.Version && samePackage(old.Artifact, now.Artifact) &&
		(old.PackageVersion == "" || old.PackageVersion == now.PackageVersion || old.PackageVersion == now.ImageDigest) &&
		(old.ImageDigest == "" || old.ImageDigest == now.ImageDigest) && !j.otherBytes()
}

// samePackage reports whether two artifacts name the same package, image or address, at any version.
func samePackage(old, now lock.Artifact) bool {
	if old.RegistryType == lock.OCI {
		old.Identifier, _ = lock.SplitImage(old.Identifier) // mcpm's has the tag
	}
	return old.RegistryType == now.RegistryType && old.Identifier == now.Identifier && old.URL == now.URL
}

func (j *lockJob) named() bool    { return slices.Contains(j.Update, j.Name) }
func (j *lockJob) updating() bool { return j.UpdateAll || j.named() }

// unchanged reports whether the manifest's entry is the one that was locked.
func (j *lockJob) unchanged() bool { return j.old != nil && j.old.Spec == j.entry.Spec }

func (j *lockJob) warnf(format string, args ...any) {
	if warning := detect.Redact(fmt.Sprintf(format, args...)); !slices.Contains(j.Warnings, warning) {
		j.Warnings = append(j.Warnings, warning)
	}
}

// online is called before a registry is asked.
func (j *lockJob) online() error {
	if j.Offline {
		return finding.NotChecked(errors.New("it cannot be locked without its registry\nhint: run 'mcpgate lock' without --offline"))
	}
	if !j.announced {
		j.announced = true
		j.Progress("%s: resolving", j.Name)
	}
	return nil
}

// updateHint is the next step where the locked version cannot stay.
func (j *lockJob) updateHint() string {
	return fmt.Sprintf("run 'mcpgate lock --update %s', and review the change", text.ShellWord(j.Name))
}

// portable says why a server failed, without the hosts and paths of one machine.
func portable(err error) string {
	if errors.Is(err, finding.ErrNotChecked) {
		return "its registry or package manager was out of reach"
	}
	if failure, ok := errors.AsType[*deps.ToolError](err); ok {
		return failure.Tool + " could not resolve or install it"
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return text.Inert(text.Clip(detect.Redact(line), 300))
}

func shownVersion(e *lock.Entry) string {
	return cmp.Or(e.Version, strings.Trim(e.PackageVersion+"@"+text.Clip(e.ImageDigest, len("sha256:")+12), "@"))
}
