package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A WrapSandbox is what 'guard run' is told of a command's sandbox.
type WrapSandbox struct {
	On, Required, Offline bool
	Read, Write           []string
	// Profile marks a wrap that mcpm confined, whose network setting is in mcpm's store.
	Profile string
}

// Confine puts a wrapped command in its sandbox, if it is to have one.
func (s WrapSandbox) Confine(name string, ready *Ready, warnf func(string, ...any)) error {
	if !s.On && !s.Required && !s.Offline && s.Profile == "" && len(s.Read)+len(s.Write) == 0 {
		return nil
	}
	if program := filepath.Base(ready.Target.Path); !s.Required && slices.Contains(lock.Engine("").Choices(), program) {
		warnf("[mcpgate] WARN %s confine-backend-missing: %s is not confined; the container is the server's sandbox", name, program)
		return nil
	}
	if s.Profile != "" {
		profiles, err := MCPMProfiles()
		if err != nil {
			return err
		}
		s.Offline = s.Offline || profiles[name].Net != "all"
		s.Required = s.Required || profiles[name].Required
	}
	setting := lock.ConfineOn
	if s.Required {
		setting = lock.ConfineRequired
	}
	if on, err := available(name, setting, !s.Offline, warnf); !on {
		return err
	}
	return s.build(name, ready)
}

func (s WrapSandbox) build(name string, ready *Ready) error {
	userHome, homeErr := os.UserHomeDir()
	data, dataErr := home.Path("sandbox", lock.Slug(name))
	if err := cmp.Or(homeErr, dataErr); err != nil {
		return err
	}
	if err := os.MkdirAll(data, 0o700); err != nil {
		return err
	}
	// The program may be relative to the start folder; the target keeps its spelling, which the pins go by.
	program := ready.Target.Path
	if !filepath.IsAbs(program) && filepath.Base(program) != program {
		program = filepath.Join(ready.Target.Dir, program)
	}
	c := newCell(ready, sandbox.Places{Home: userHome, Root: ready.Target.Dir, Data: data}, false, program)
	c.Network = !s.Offline
	c.Advise = func(g sandbox.Grant) string {
		if g.Path == "" {
			return "wrap it with 'guard run --confine', and no other --confine flag"
		}
		return fmt.Sprintf("add '--confine-%s %s' after 'guard run' in its entry", access(g), text.ShellWord(g.Path))
	}
	c.readIfHarmless(ready.Target.Dir) // some clients start their servers in / or the home folder
	c.readNamed(ready.Target.Args)
	for i, path := range slices.Concat(s.Write, s.Read) {
		if err := c.grant(sandbox.Grant{Path: c.abs(path), Write: i < len(s.Write)}); err != nil {
			return fmt.Errorf("server %q: %w", name, err)
		}
	}
	// Without their settings, npx and uvx would ask the public registry for a private package's name.
	routes, err := registry.Routes()
	if err != nil {
		return err
	}
	if c.Allows(sandbox.Grant{Path: filepath.Join(userHome, ".npmrc")}) {
		routes = slices.DeleteFunc(routes, func(pair string) bool { return strings.HasPrefix(pair, "npm_") })
	}
	c.Target.Env = append(routes, c.Target.Env...)
	c.settle()
	return nil
}

// An MCPMProfile is a server's entry in mcpm's guard-confine.yaml.
type MCPMProfile struct {
	Tier     string `yaml:"tier"`
	Net      string `yaml:"net"`
	Required bool   `yaml:"require_confine"`

	// These describe mcpm's looser sandbox, and are not applied.
	ReadDeny   []string `yaml:"read_deny"`
	WriteAllow []string `yaml:"write_allow"`
	ScratchDir string   `yaml:"scratch_dir"`
	CapturedAt string   `yaml:"captured_at"`
}

// MCPMProfiles returns the servers that mcpm has confined, by name.
func MCPMProfiles() (map[string]MCPMProfile, error) {
	path, data, err := home.Read("guard-confine.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var store struct {
		Version int                    `yaml:"format_version"`
		Servers map[string]MCPMProfile `yaml:"servers"`
	}
	if _, err = lock.DecodeYAML(path, data, &store); err == nil && store.Version != 1 {
		return nil, fmt.Errorf("%s has the unknown format_version %d\nhint: use a newer mcpgate", path, store.Version)
	}
	return store.Servers, err
}
