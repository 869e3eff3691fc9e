package adopt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// unproxy returns the server behind protect-mcp's proxy, whose work the relay takes over.
// Locking the proxy itself would leave that server to be fetched afresh at each start.
func (c *candidate) unproxy(words []string, at Place) (server []string, proxied bool) {
	const proxy = "protect-mcp"
	args := words[1:]
	if r := parseCall(words); r != nil && (r.spec == proxy || strings.HasPrefix(r.spec, proxy+"@")) {
		args = r.args
	} else if clients.ProgramName(words[0]) != proxy {
		return nil, false
	}
	options, server := scanOptions(args, func(name string) bool { return among(name, "--policy --cedar --port") })
	if len(server) == 0 || !slices.Contains(args[:len(args)-len(server)], "--") {
		return nil, false
	}
	folder := ""
	for _, o := range options {
		switch o.name {
		case "--cedar":
			folder = path.Clean("./" + strings.TrimPrefix(o.value, workspaceFolder))
		case "--enforce":
			folder = cmp.Or(folder, ".")
		case "--policy":
			c.refuse("protect-mcp guards it with a JSON policy")
			c.notef("write those rules in %s, take protect-mcp out of the entry, and run 'mcpgate init --force'", lock.PolicyName)
		case "--verbose":
		default:
			c.refuseOption(proxy, o)
		}
	}
	if policy := path.Clean(at.Policy); c.problem == "" && folder != "" && (at.Policy == "" || folder != policy && folder != path.Dir(policy)) {
		c.refuse("protect-mcp guards it with a policy that is not the project's")
		c.notef("set policy.cedar to %s in %s, and run 'mcpgate init --force'", folder, lock.ManifestName)
	}
	if c.problem == "" {
		c.notef("protect-mcp goes from its entry, and the project's policy judges its calls")
	}
	return server, true
}
