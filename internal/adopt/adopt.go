// Package adopt turns the entries of client configs into servers of a manifest.
//
// It knows the runners (npx, uvx, docker run and their kin) and looks through the wrappers around
// them. What a manifest could not start as the client did becomes unmanaged, with the reason.
// It runs nothing, and puts no literal secret in the manifest.
package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/lock"
)

// A Place is where the entries are used.
type Place struct {
	// Files are the project's, or nil for entries that are used in any folder.
	Files lock.Files
	// Root and Home are absolute. Paths under them are written with variables, for other machines.
	Root, Home string
	// MoveLiterals takes literal secrets out of the entries, into [Plan.Secrets]. MoveMCPM does that
	// only for references to mcpm's store.
	MoveLiterals, MoveMCPM bool
	// Policy is the project's Cedar file or folder, if it has one.
	Policy string
	// Whole keeps the launch of an unmanaged server in the manifest, and the values of secrets nowhere.
	Whole bool
}

// A candidate is one entry, as a manifest would have it.
type candidate struct {
	entry  *clients.Entry
	source lock.Source
	inputs lock.Inputs
	// label is what the entry is seen to start, even if the manifest has to start it another way.
	label Row
	// problem is why the entry must stay unmanaged, and notes are what will differ if it does not.
	problem string
	notes   []string
	// secrets were taken out of the entry. movable says that they could have been, and were not.
	secrets map[string]string
	movable bool
	// exposed says that a literal secret stays in the entry.
	exposed bool
	// whole is [Place.Whole].
	whole bool
}

// refuse keeps the first reason.
func (c *candidate) refuse(format string, args ...any) {
	c.problem = cmp.Or(c.problem, detect.Redact(fmt.Sprintf(format, args...)))
}

func (c *candidate) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func recognise(e *clients.Entry, at Place) *candidate {
	c := &candidate{entry: e, label: Row{Name: e.Name, Disabled: e.Disabled}}
	client := e.Config.Clients[0]
	c.takeSecrets(at)
	if e.Ignored != "" {
		c.refuse("%s", e.Ignored)
	}
	if e.Private != "" {
		c.refuse("its entry uses %s, which a manifest cannot hold", e.Private)
	}
	if e.Disabled && !e.Parked && !client.CanDisable() && c.problem == "" {
		c.notef("its entry leaves the servers of %s, since %s is not known to heed a disabled flag", e.Config.File, client.Name)
	}
	if e.URL != "" {
		c.remote()
	} else {
		c.local(at)
	}
	if c.validate(); c.problem == "" && e.Unheeded != nil {
		c.notef("%s ignores its %s, which will go", client.Name, strings.Join(e.Unheeded, " and "))
	}
	if at.Whole {
		c.keepWhole(at)
	}
	return c
}

func (c *candidate) remote() {
	e := c.entry
	c.source.URL, c.inputs.Headers = e.URL, e.Headers
	if e.Transport == lock.SSE {
		c.source.Transport = lock.SSE
	}
	c.label.Kind, c.label.URL = lock.URL, mask(e.Written(e.URL))
}

func (c *candidate) local(at Place) {
	e := c.entry
	c.inputs = lock.Inputs{Env: map[string]lock.Env{}, Cwd: e.Cwd, EnvFile: e.EnvFile}
	for name, value := range e.Env {
		c.setEnv(name, value)
	}
	words := c.unguard(append(c.splitCommand(e.Command, at.Files), e.Args...))
	c.start(words, at)
	if _, _, guarded := e.Guards(); guarded {
		c.refuse("its entry starts mcpgate, and the manifest that defined it is gone")
	}
	c.relocate(at)
}

// start fills in the source that words start.
func (c *candidate) start(words []string, at Place) {
	// The wrappers go only if what they hold can be pinned. A program may need its shell.
	inner := *c
	inner.inputs.Env, inner.notes = maps.Clone(c.inputs.Env), slices.Clone(c.notes)
	innerWords := inner.unwrap(words)
	switch server, proxied := inner.unproxy(innerWords, at); {
	case proxied && inner.problem == "":
		*c = inner
		c.start(server, at)
	case inner.runner(innerWords, at.Files):
		*c = inner
	default:
		if c.label = inner.label; proxied {
			*c = inner
		}
		c.command(words, innerWords)
	}
}

// command keeps words as they are. inner is what their wrappers start.
func (c *candidate) command(words, inner []string) {
	if c.label.Kind == "" {
		program := mask(c.entry.Written(inner[0]))
		c.label.Kind, c.label.Command = lock.Command, &program
	}
	if words[0] == "" {
		c.refuse("its entry has neither a command nor a URL")
	}
	if r := parseCall(inner); r != nil && isRemote(r) {
		c.refuse("%s fetches it from git or an address, which no registry can pin", r.runner)
	}
	words = c.declareScriptVariables(words)
	c.source.Command, c.inputs.Args = words[0], words[1:]
}

// setEnv declares a variable whose value is a template.
func (c *candidate) setEnv(name, value string) {
	if t := lock.ParseTemplate(value); len(t) == 1 && t[0].Scope == lock.Environment && t[0].Name == name {
		c.inputs.Env[name] = lock.Env{Secret: detect.CredentialName(name), Default: t[0].Default}
		return
	}
	c.inputs.Env[name] = lock.Env{Value: &value}
}

// passEnv lets a variable through to the server, unless the entry gives it a value.
func (c *candidate) passEnv(name string) {
	if _, set := c.inputs.Env[name]; !set {
		c.setEnv(name, "${"+name+"}")
	}
}

const (
	workspaceFolder = "${" + lock.WorkspaceFolder + "}"
	userHome        = "${" + lock.UserHome + "}"
)

// relocate writes this machine's project and home folders as variables.
func (c *candidate) relocate(at Place) {
	portable := func(s string) string {
		return replaceFolder(replaceFolder(s, at.Root, workspaceFolder), at.Home, userHome)
	}
	c.source.Command, c.inputs.Cwd, c.inputs.EnvFile = portable(c.source.Command), portable(c.inputs.Cwd), portable(c.inputs.EnvFile)
	for _, words := range []lock.Words{c.inputs.Args, c.inputs.EngineArgs} {
		for i := range words {
			words[i] = portable(words[i])
		}
	}
	for name, env := range c.inputs.Env {
		if env.Value != nil {
			c.setEnv(name, portable(*env.Value))
		}
	}
	if c.inputs.Cwd == workspaceFolder || c.inputs.Cwd == "." {
		c.inputs.Cwd = ""
	}
	if len(c.inputs.Args) == 0 {
		c.inputs.Args = nil
	}
}

// replaceFolder replaces a path that begins a word, or an option's value. One after a colon stays:
// in a mount it is the container's.
func replaceFolder(s, folder, with string) string {
	before, after, found := strings.Cut(s, folder)
	begins := before == "" || strings.HasSuffix(before, "=") && !strings.Contains(before, " ")
	if len(folder) > 1 && found && begins && (after == "" || strings.ContainsAny(after[:1], `/\:,`)) {
		return before + with + after
	}
	return s
}

// validate refuses whatever the manifest's own reader would.
func (c *candidate) validate() {
	if c.problem != "" {
		return
	}
	server := &lock.Server{Source: c.source, Setup: lock.Setup{Inputs: c.inputs}}
	data, err := (&lock.Manifest{Version: lock.ManifestVersion, Servers: map[string]*lock.Server{"x": server}}).Marshal()
	if err == nil {
		_, err = lock.ParseManifest(lock.ManifestName, data)
	}
	if fault, ok := errors.AsType[*finding.InputError](err); ok {
		c.refuse("%s", strings.TrimPrefix(strings.TrimPrefix(fault.Cause, `server "x": `), `server "x" `))
	} else if err != nil {
		c.refuse("%v", err)
	}
}
