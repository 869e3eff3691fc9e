package launch

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/lock"
)

// childEnv is where mcpm keeps, as a JSON object, the declared variables that could steer the relay itself.
const childEnv = "MCPM_GUARD_CHILD_ENV"

// A Wrap is a command that a client's config starts through 'guard run'.
type Wrap struct {
	Command []string
	// Dir is the absolute folder that it starts in.
	Dir string
	// Inner marks mcpm's form, in which the server gets the base variables and those in Declared, and no others.
	Inner    bool
	Declared []string
	// Secret opens a placeholder for a secret in mcpm's store, which a declared variable may hold.
	Secret func(command []string, placeholder string) (string, error)
}

// Hash returns what mcpm writes as --orig-hash.
func (w Wrap) Hash() string {
	lines := []string{"cmd:" + w.Command[0], fmt.Sprint("args:", len(w.Command)-1)}
	for i, arg := range w.Command[1:] {
		lines = append(lines, fmt.Sprintf("arg%d:%s", i, arg))
	}
	lines = append(lines, fmt.Sprint("env:", len(w.Declared)))
	for _, name := range slices.Sorted(slices.Values(w.Declared)) {
		lines = append(lines, "envkey:"+name)
	}
	return strings.TrimPrefix(canon.Digest([]byte(strings.Join(lines, "\n"))), "sha256:")
}

// Prepare returns the wrapped command, ready to start.
func (w Wrap) Prepare() (*Ready, error) {
	env, hidden := os.Environ(), mcp.Placeholders{lock.WorkspaceFolder: w.Dir}
	if w.Inner {
		var err error
		if env, err = w.innerEnv(hidden); err != nil {
			return nil, err
		}
	}
	ready := &Ready{
		Target:       mcp.Target{Path: w.Command[0], Args: w.Command[1:], Env: env, Dir: w.Dir},
		Placeholders: hidden,
	}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); len(detect.Secrets(name, value)) > 0 {
			ready.Placeholders[name] = value
		}
	}
	return ready, nil
}

// innerEnv adds the secrets that it opens to hidden.
func (w Wrap) innerEnv(hidden mcp.Placeholders) ([]string, error) {
	declared := map[string]string{}
	if moved := os.Getenv(childEnv); moved != "" && json.Unmarshal([]byte(moved), &declared) != nil {
		return nil, fmt.Errorf("%s is not a JSON object of strings\nhint: correct it in the server's entry in the client's config", childEnv)
	}
	for _, name := range w.Declared {
		if _, moved := declared[name]; !moved {
			if value, set := os.LookupEnv(name); set {
				declared[name] = value
			}
		}
	}
	env := environ(inherited)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if strings.HasPrefix(declared[name], secrets.MCPMPrefix) {
			value, err := w.Secret(w.Command, declared[name])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			declared[name], hidden[name] = value, value
		}
		env = append(env, name+"="+declared[name])
	}
	return env, nil
}
