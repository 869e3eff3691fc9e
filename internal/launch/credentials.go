package launch

import (
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/lock"
)

// Credentials names the variables through which the server would get one of this machine's secrets.
func Credentials(r Request) ([]string, error) {
	// One that is required and unset must not hide the others.
	pinned := *r.Pinned
	pinned.Inputs = lock.Inputs{Env: map[string]lock.Env{}}
	for _, name := range r.Pinned.Variables() {
		pinned.Inputs.Env[name] = lock.Env{}
	}
	asked := r.Pinned
	r.Pinned = &pinned
	v, err := resolveVariables(r)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(asked.Variables(), func(name string) bool {
		value := v.env[name]
		secret := asked.Inputs.Env[name].Secret || v.secret[name] != "" || detect.CredentialName(name) || detect.Secrets(name, value) != nil
		return value == "" || !secret || inherited(strings.ToUpper(name))
	}), nil
}
