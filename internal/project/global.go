package project

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/lock"
)

var errNoPersonalStack = errors.New("you have no personal stack yet\nhint: run 'mcpgate install --global NAME', or 'mcpgate import --global'")

// Personal returns this user's own stack, whose servers go into the clients' user-level configs.
// It has a folder to itself, so that no search upwards for a project comes upon it.
func Personal(start string, progress func(format string, args ...any)) (*Project, error) {
	root, err := home.Path("global")
	if err != nil {
		return nil, err
	}
	// A desktop client has next to no PATH, so the entries need the whole path.
	program, err := ownProgram()
	return &Project{Root: root, Manifest: lock.ManifestName, Global: true, Progress: progress, start: start, program: program}, err
}

// configs reads the client configs that the stack's entries go into.
func (p *Project) configs(files lock.Files) (clients.Configs, error) {
	if p.Global {
		return clients.ReadUser()
	}
	return clients.Read(files)
}

// entryOptions say how an entry names mcpgate and this stack.
func (p *Project) entryOptions() clients.Options {
	switch {
	case p.Global:
		return clients.Options{Program: p.program, RunArgs: []string{"--global"}}
	case p.Manifest != lock.ManifestName:
		return clients.Options{RunArgs: []string{"--file", p.Manifest}}
	}
	return clients.Options{}
}

// loadPersonal fills in the gate's head. The stack has no history, even where the home folder is a repository.
func (p *Project) loadPersonal(opts VerifyOptions, in *gate.Input) (err error) {
	if opts.Staged || cmp.Or(opts.Base, opts.LedgerBase) != "" {
		return errors.New("the personal stack has no index and no base\nhint: leave out --staged and --base")
	}
	if in.Head, err = gate.Load(p.Files(), p.Manifest); err != nil {
		return err
	}
	if !in.Head.Declared() {
		return errNoPersonalStack
	}
	in.Head.MakePersonal(clients.ReadUser, p.entryOptions())
	return nil
}

// PersonalAdvice makes the commands that a message suggests act on the personal stack.
func PersonalAdvice(message string) string {
	message = strings.ReplaceAll(message, "'mcpgate init --force'", "'mcpgate import'")
	for _, command := range []string{"up", "lock", "verify", "audit", "login", "update", "install", "import", "secrets set", "secrets list"} {
		for _, next := range []string{"'", " "} {
			quoted := "'mcpgate " + command
			message = strings.ReplaceAll(message, quoted+next, quoted+" --global"+next)
		}
	}
	for twice := " --global --global"; strings.Contains(message, twice); {
		message = strings.ReplaceAll(message, twice, " --global")
	}
	return message
}

func (p *Project) adviseOn(findings []finding.Finding) {
	for i := range findings {
		if p.Global {
			findings[i].Fix = PersonalAdvice(findings[i].Fix)
		}
	}
}
