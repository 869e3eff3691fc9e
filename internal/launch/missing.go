package launch

import (
	"errors"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/lock"
)

// Missing returns, sorted, the variables that the server needs and that nothing on this machine gives.
func Missing(r Request) ([]string, error) {
	// With nothing required, resolving gets past every variable that is unset.
	pinned, declared := *r.Pinned, r.Pinned.Inputs.Env
	pinned.Inputs.Env = maps.Clone(declared)
	for name, env := range declared {
		env.Required = false
		pinned.Inputs.Env[name] = env
	}
	r.Pinned = &pinned
	v, err := resolveVariables(r)
	if err != nil {
		return nil, err
	}
	var missing []string
	needed := pinned
	needed.Inputs.Env = map[string]lock.Env{}
	for name, env := range declared {
		if _, set := v.env[name]; env.Required && !set && env.Value == nil {
			missing = append(missing, name)
		} else if env.Required && !set {
			needed.Inputs.Env[name] = env
		}
	}
	for _, ref := range needed.References() {
		if _, err := v.value(ref); ref.Scope == lock.Environment && errors.As(err, new(*UnsetError)) {
			missing = append(missing, ref.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(missing))), nil
}
