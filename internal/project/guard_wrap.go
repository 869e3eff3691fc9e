package project

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrNoEntry means that no config has the server that was asked for.
var ErrNoEntry = errors.New("no client's config has that server")

// A Rewrap is what 'guard enable' or 'guard disable' did with an entry, as it was found.
type Rewrap struct {
	GuardEntry
	// Done says what was done, and Left why nothing was. Neither is set for an entry that was right already.
	Done string `json:"done,omitzero"`
	Left string `json:"left,omitzero"`
	// Refused is set if it was left because of the client's own lists of servers.
	Refused bool `json:"refused,omitzero"`
	// Backup is the copy of a user-level file.
	Backup string `json:"backup,omitzero"`

	words []string
}

// EnableGuard puts 'mcpgate guard run' around each local server that has no guard. With confine,
// it also puts those, and the ones that it has wrapped before, in the sandbox.
func (p *Project) EnableGuard(scope GuardScope, confine, dryRun bool) ([]Rewrap, error) {
	program, err := ownProgram()
	if err == nil && !dryRun {
		err = CheckInstalled()
	}
	if err != nil {
		return nil, err
	}
	lists := clients.ReadCommandLists(p.Root)
	return p.rewrap(scope, "enable", dryRun, func(r *Rewrap, _ *clients.Config) {
		// A project's config is shared, and a desktop client has a short PATH.
		if filepath.IsAbs(r.File) {
			r.enable(program, confine)
		} else {
			r.enable("mcpgate", confine)
		}
		if why := lists.Objection(r.entry, r.words); r.words != nil && why != "" {
			r.Done, r.Left, r.Refused, r.words = "", why, true, nil
		}
	})
}

// DisableGuard undoes [Project.EnableGuard].
func (p *Project) DisableGuard(scope GuardScope, dryRun bool) ([]Rewrap, error) {
	return p.rewrap(scope, "disable", dryRun, (*Rewrap).disable)
}

func found(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (r *Rewrap) enable(program string, confine bool) {
	wrap, words := r.wrap, r.entry.Words()
	switch {
	case r.State == GuardLocked:
	case r.State == GuardFirstUse && (!filepath.IsAbs(wrap.Launcher[0]) || found(wrap.Launcher[0])):
	case r.State == GuardFirstUse:
		r.Done = "repointed"
	case r.declared:
		r.Left = "the manifest declares it: remove any 'guard: false', and run 'mcpgate up'"
	case r.Remote:
		r.Left = "a remote server is guarded through a manifest: see 'mcpgate init'"
	case r.State == GuardForeign:
		r.Left = "another program wraps it"
	case r.State == GuardMCPM:
		if r.Left = r.needsMCPM(); r.Left == "" {
			r.Done = "taken over from mcpm"
		}
	case words == nil:
		r.Left = "its command is not of a form that is known"
	case len(words) == 1 && strings.Contains(words[0], " ") && !found(words[0]):
		r.Left = "its command holds arguments: move them to \"args\""
	case r.misleads("PATH") && !filepath.IsAbs(program):
		r.Left = "it sets PATH, on which the client would look for mcpgate: add ${PATH} to it"
	case r.misleads("HOME") || r.misleads("USERPROFILE"):
		r.Left = "it sets another home folder, where the guard would find neither your pins nor your mutes"
	default:
		r.Done, wrap = "wrapped", clients.Wrap{Flags: []string{"--server-name", r.Name}, Command: words}
	}
	if confine && (r.Done != "" || r.State == GuardFirstUse) && !wrap.Confined() {
		r.Done, wrap.Flags = strings.TrimPrefix(r.Done+" and confined", " and "), append(slices.Clip(wrap.Flags), "--confine")
	}
	if wrap.Launcher = []string{program}; r.Done != "" {
		r.words = wrap.Words()
	}
}

// misleads reports whether the entry replaces a variable, which the relay would get as well as the server.
func (r *Rewrap) misleads(name string) bool {
	value, set := r.entry.Env[name]
	return set && value != os.Getenv(name) && !strings.Contains(value, name) && value != "${"+lock.UserHome+"}"
}

// needsMCPM names what a wrap of mcpm's uses that 'guard run' cannot do, if anything.
func (r *Rewrap) needsMCPM() string {
	for _, placeholder := range mcpmPlaceholders(r.entry) {
		// [MCPMSecret] must find the command that it is started with in one of the user's own configs.
		if !filepath.IsAbs(r.File) || slices.ContainsFunc(r.wrap.Command, func(word string) bool { return strings.Contains(word, "$") }) {
			return "mcpm keeps it, since it uses mcpm's secret store: 'mcpgate init --move-secrets' or 'mcpgate import' takes both over"
		}
		if _, err := openMCPMSecret(placeholder); err != nil {
			why, _, _ := strings.Cut(err.Error(), "\n")
			return "mcpm keeps it, since " + why
		}
	}
	for flags := r.wrap.Flags; len(flags) > 0; flags = flags[1:] {
		if slices.Contains([]string{"--server-name", "--declared-env", "--orig-hash", "--confine-profile-hash"}, flags[0]) && len(flags) > 1 {
			flags = flags[1:]
		} else if flags[0] != "--inner" && flags[0] != "--confine-required" {
			return "mcpm keeps it, since it uses " + flags[0]
		}
	}
	return ""
}

// disable is given the config as it was before it was wrapped, if that is known.
func (r *Rewrap) disable(earlier *clients.Config) {
	var before clients.Wrap
	var state GuardState
	if e := earlier.Find(r.entry.Key()); e != nil {
		before, state = stateOf(e)
	}
	_, packed := r.entry.Env["MCPM_GUARD_CHILD_ENV"]
	switch {
	case r.State == GuardLocked:
		r.Left = "the manifest declares it: set 'guard: false' and run 'mcpgate up'"
	case r.State == GuardMCPM:
		r.Left = "mcpm wraps it: run 'mcpm guard disable'"
	case r.State != GuardFirstUse:
	case state == GuardMCPM && slices.Contains(r.wrap.Flags, "--inner") && found(before.Launcher[0]):
		// mcpm refuses a flag that it does not know.
		before.Flags = slices.DeleteFunc(slices.Clone(r.wrap.Flags), func(flag string) bool { return flag == "--confine" })
		before.Command = r.wrap.Command
		r.Done, r.words = "handed back to mcpm", before.Words()
	case packed:
		r.Left = "mcpm moved some of its variables into MCPM_GUARD_CHILD_ENV: move them back first"
	default:
		r.Done, r.words = "unwrapped", r.wrap.Command
	}
}

// rewrap has decide fill in each entry's outcome, and writes all files together, each after its backup.
func (p *Project) rewrap(scope GuardScope, verb string, dryRun bool, decide func(*Rewrap, *clients.Config)) ([]Rewrap, error) {
	unlock, err := p.exclusive(dryRun)
	if err != nil {
		return nil, err
	}
	defer unlock()
	unlockUser, err := p.exclusiveForUser()
	if err != nil {
		return nil, err
	}
	defer unlockUser()
	entries, err := p.guardEntries(scope)
	if err != nil {
		return nil, err
	}
	if scope.Server != "" && entries == nil {
		return nil, fmt.Errorf("%w: %q\nhint: 'mcpgate guard status' lists them", ErrNoEntry, scope.Server)
	}
	results := make([]Rewrap, len(entries))
	var changes []safefile.Change
	for start, end := 0, 0; start < len(entries); start = end {
		config := entries[start].entry.Config
		for ; end < len(entries) && entries[end].entry.Config == config; end++ {
			results[end].GuardEntry = entries[end]
		}
		own, err := p.rewrapFile(config, results[start:end], verb, decide)
		if err != nil {
			return nil, err
		}
		changes = append(changes, own...)
	}
	if dryRun {
		return results, nil
	}
	return results, p.apply(changes)
}

func (p *Project) rewrapFile(config *clients.Config, results []Rewrap, verb string, decide func(*Rewrap, *clients.Config)) (changes []safefile.Change, err error) {
	// The copy of a project's file stays out of the work tree.
	stem, userLevel := config.File, filepath.IsAbs(config.File)
	if !userLevel {
		if stem, err = home.Project(p.Root, "backups", "v1", config.File); err != nil {
			return nil, err
		}
	}
	var earlier *clients.Config
	if data, err := safefile.Read(stem + ".guard-enable.bak"); err == nil {
		earlier = config.Version(data)
	}
	backup, lines := stem+".guard-"+verb+".bak", map[string][]string{}
	for i := range results {
		r := &results[i]
		if decide(r, earlier); r.words != nil {
			if lines[r.entry.Key()] = r.words; userLevel {
				r.Backup = backup
			}
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	// A backup from before an earlier wrap is the better one, as long as nothing else has changed.
	if verb != "enable" || !config.Follows(earlier) || !holds(earlier, results) {
		changes = append(changes, safefile.Change{Path: filepath.ToSlash(backup), Data: config.Bytes(), Mode: safefile.Private})
		if verb == "enable" {
			earlier = nil
		}
	}
	data, err := config.Reword(lines, earlier)
	return append(changes, safefile.Change{Path: filepath.ToSlash(config.File), Data: data}), err
}

// holds reports whether a backup has, as they are now, the entries that are to be wrapped.
func holds(backup *clients.Config, results []Rewrap) bool {
	return !slices.ContainsFunc(results, func(r Rewrap) bool {
		e := backup.Find(r.entry.Key())
		return r.words != nil && r.State != GuardFirstUse && (e == nil || !slices.Equal(e.Words(), r.entry.Words()))
	})
}
