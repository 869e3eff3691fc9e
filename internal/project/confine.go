package project

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/lock"
)

// A Diagnosis is mcpm's report on the sandbox, with what this machine enforces added.
type Diagnosis struct {
	Platform         string           `json:"platform"`
	BackendAvailable bool             `json:"backendAvailable"`
	SandboxExecPath  string           `json:"sandboxExecPath"`
	StoreError       *string          `json:"storeError"`
	Servers          []ConfinedServer `json:"servers"`
	sandbox.Support
}

// A ConfinedServer is one that is set to run in the sandbox.
type ConfinedServer struct {
	Name string `json:"name"`
	Tier string `json:"tier"`
	// Net is "all" or "none".
	Net            string `json:"net"`
	RequireConfine bool   `json:"requireConfine"`
	// From says where that is set.
	From string `json:"from"`
}

// DiagnoseSandbox reports on this machine, and on the servers that the manifest, a wrap or mcpm confines.
func (p *Project) DiagnoseSandbox() (*Diagnosis, error) {
	stack, err := p.stackIfAny()
	if err != nil {
		return nil, err
	}
	d := &Diagnosis{Platform: strings.Replace(runtime.GOOS, "windows", "win32", 1), SandboxExecPath: sandbox.SeatbeltProgram, Support: sandbox.Probe()}
	d.BackendAvailable = d.Missing == ""
	add := func(name string, online, required bool, from string) {
		server := ConfinedServer{Name: name, Tier: "standard", Net: "none", RequireConfine: required, From: from}
		if online {
			server.Net = "all"
		}
		d.Servers = append(d.Servers, server)
	}
	for _, name := range confinable(stack) {
		if s := stack.Manifest.Servers[name]; s.Guarded() {
			add(name, s.Permissions.Online(), stack.Manifest.Confinement(s) == lock.ConfineRequired, p.Manifest)
		}
	}
	entries, entriesErr := p.guardEntries(GuardScope{})
	for _, e := range entries {
		if has := func(flag string) bool { return slices.Contains(e.wrap.Flags, flag) }; e.State == GuardFirstUse && e.wrap.Confined() && !has("--confine-profile-hash") {
			add(e.Name, !has("--confine-offline"), has("--confine-required"), e.File)
		}
	}
	profiles, err := launch.MCPMProfiles()
	if err = errors.Join(err, entriesErr); err != nil {
		d.StoreError = new(err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		add(name, profiles[name].Net == "all", profiles[name].Required, "mcpm")
	}
	return d, nil
}

// confinable returns, sorted, the managed servers that are to be confined and are a process of the user's.
func confinable(stack lock.Stack) []string {
	if stack.Manifest == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(stack.Manifest.Servers)), func(name string) bool {
		s := stack.Manifest.Servers[name]
		kind := stack.Kind(name)
		return !stack.Manifest.Confinement(s).On() || s.Unmanaged != "" || kind == lock.URL || kind == lock.OCI
	})
}

// unconfined warns of each server whose entry would bypass its sandbox, and refuses one that requires it.
func unconfined(stack lock.Stack, noGuard bool) (warnings []string, err error) {
	for _, name := range confinable(stack) {
		switch s := stack.Manifest.Servers[name]; {
		case s.Guarded() && !noGuard:
		case stack.Manifest.Confinement(s) == lock.ConfineRequired:
			return nil, fmt.Errorf("server %q must be confined, which only 'mcpgate run' does\nhint: leave out --no-guard and 'guard: false'", name)
		default:
			warnings = append(warnings, fmt.Sprintf("server %q is started without mcpgate, and so without its sandbox", name))
		}
	}
	return warnings, nil
}
