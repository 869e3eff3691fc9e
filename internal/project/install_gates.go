package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// A Refusal is a reason for not installing that mcpm gives too. Its JSON is mcpm's.
type Refusal struct {
	Name    string `json:"name"`
	Code    string `json:"error"`
	Message string `json:"message"`

	Status      string `json:"status,omitzero"`
	Score       *int   `json:"score,omitzero"`
	MaxPossible int    `json:"maxPossible,omitzero"`
	Level       string `json:"level,omitzero"`
	Required    int    `json:"required,omitzero"`
	Ceiling     int    `json:"ceiling,omitzero"`
	AgeHours    *int   `json:"ageHours,omitzero"`
	Reason      string `json:"reason,omitzero"`

	hint string
}

func (r *Refusal) Error() string { return r.Message + "\nhint: " + r.hint }
func (r *Refusal) Unwrap() error { return ErrRefused }

// refused makes an error match [ErrRefused], and keeps its words.
type refused struct{ error }

func (r refused) Unwrap() []error { return []error{r.error, ErrRefused} }

// notInstalled makes a failure the command's verdict, unless it is that something could not be asked.
func notInstalled(err error) error {
	err = fmt.Errorf("nothing was installed: %w", err)
	if errors.Is(err, finding.ErrNotChecked) || errors.As(err, new(*finding.InputError)) {
		return err
	}
	return refused{err}
}

// checkListed tells a misspelt name from a server that was deleted, which locking would not.
func checkListed(ctx context.Context, opts InstallOptions) error {
	name, version, _ := strings.Cut(opts.Spec, "@")
	if opts.Offline {
		return nil // locking says so, unless it needs no registry
	}
	if allowed, _, err := (lock.Source{Version: version}).Versions(); name != "" && (err != nil || !allowed.Exact) {
		opts.Spec = name
	}
	listing, err := Info(ctx, opts.Spec)
	switch {
	case errors.Is(err, web.ErrNotFound):
		return refused{err}
	case err != nil:
		return err
	case listing.Status == registry.Deleted:
		return &Refusal{
			Name: name, Code: "server_delisted", Status: listing.Status, hint: "look for its successor with 'mcpgate search'",
			Message: fmt.Sprintf("%s %s was deleted from the MCP Registry (%q)", name, listing.Version, text.Clip(cmp.Or(listing.StatusMessage, "no reason given"), 200)),
		}
	}
	return nil
}

// checkUnstarted applies the options' gates as far as they can be before the server's code has run.
func (in *installer) checkUnstarted(j *lockJob, s *trust.Subject) error {
	if in.opts.ListedOnly && j.entry.RegistryType == lock.URL {
		return errors.New("it is a remote server, which cannot be installed here\nhint: run 'mcpgate install' in a terminal")
	}
	if age, hours := int(time.Since(s.Published).Hours()), in.opts.MinReleaseAge; hours > 0 && !in.opts.AllowFresh {
		r := &Refusal{Name: in.name, Code: "release_age_not_met", Required: hours, hint: "wait, or add --allow-fresh"}
		if s.Published.IsZero() {
			r.Reason, r.Message = "no date", "the release has no date, so its age cannot be checked"
			return r
		} else if age < hours {
			r.AgeHours, r.Reason, r.Message = &age, "too young", fmt.Sprintf("the release is %s old, and %d are required", text.Count(age, "hour"), hours)
			return r
		}
	}
	score, toCome := s.Assess(j.manifest.Policy, j.now), 0
	if j.informants.scanner != nil {
		toCome = trust.ExternalPoints
	}
	if ceiling := trust.Ceiling(toCome > 0); in.opts.MinTrust > ceiling {
		return &Refusal{
			Name: in.name, Code: "min_trust_unsatisfiable", Required: in.opts.MinTrust, Ceiling: ceiling, MaxPossible: score.MaxPossible + toCome,
			Message: fmt.Sprintf("no server can have %d points; the most is %d", in.opts.MinTrust, ceiling), hint: "--min-trust is in points, not a percentage",
		}
	}
	if score.Points+trust.HealthPoints-score.Breakdown.HealthCheck+toCome < in.opts.MinTrust {
		return in.tooLow(s.Record(score))
	}
	return nil
}

func (in *installer) tooLow(t *lock.Trust) error {
	return &Refusal{
		Name: in.name, Code: "min_trust_not_met", Score: &t.Score, MaxPossible: t.MaxPossible, Level: t.Level, Required: in.opts.MinTrust,
		Message: fmt.Sprintf("it has %d of %d points, and %d are required", t.Score, t.MaxPossible, in.opts.MinTrust), hint: "choose another server, or lower --min-trust",
	}
}

// checkLocked applies the gates that need the server to have been started.
func (in *installer) checkLocked() error {
	entry := in.Stack.Entry(in.name)
	failed := entry.NotCaptured == lock.DidNotStart || entry.NotCaptured == lock.DidNotAnswer || entry.NotCaptured == noProgram
	// Without a variable that it needs, failing says nothing of the server.
	if failed && in.unset == nil && !in.opts.SkipHealthCheck {
		var causes []string
		for _, o := range in.Locked {
			if o.Name == in.name {
				causes = o.Warnings
			}
		}
		if in.Global && entry.RegistryType == lock.Command {
			causes = append(causes, "a personal server starts in any folder, so its paths must be absolute")
		}
		return fmt.Errorf("%s: %s\n  %s\nhint: give what it lacks with --env, --header or arguments after --; --skip-health-check installs it as it is",
			in.name, entry.NotCaptured, strings.ReplaceAll(strings.Join(causes, "\n"), "\n", "\n  "))
	}
	if entry.Trust.Score < in.opts.MinTrust {
		return in.tooLow(entry.Trust)
	}
	return nil
}
