package adopt

import (
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// A call is a package runner's command line, read.
type call struct {
	runner  string
	kind    lock.Kind
	options []option
	// spec is the package, and more are those that further options name.
	spec string
	more []string
	// bin is the program, where an option named the package.
	bin  string
	args []string
	// ended is set if a "--" came before the package.
	ended bool
}

// parseCall reads words if they start a package through a runner, and otherwise returns nil.
func parseCall(words []string) *call {
	r := &call{runner: clients.ProgramName(words[0]), kind: lock.NPM}
	takesValue, naming := npmTakesValue, "--package -p"
	var subcommand []string
	switch r.runner {
	case "npx", "bunx":
	case "pnpx":
		takesValue = pnpmTakesValue
	case "npm":
		subcommand = []string{"exec x"}
	case "pnpm", "yarn":
		takesValue, subcommand = pnpmTakesValue, []string{"dlx"}
	case "bun":
		subcommand = []string{"x"}
	case "uvx", "uv", "pipx":
		r.kind, takesValue, naming = lock.PyPI, pythonTakesValue, "--from --spec"
		subcommand = map[string][]string{"uv": {"tool", "run"}, "pipx": {"run"}}[r.runner]
	default:
		return nil
	}
	options, rest, ok := scanCommand(words[1:], takesValue, subcommand...)
	if !ok {
		return nil
	}
	r.ended = words[len(words)-len(rest)-1] == "--"
	var named []string
	for _, o := range options {
		if among(o.name, naming) {
			named = append(named, o.value)
		} else {
			r.options = append(r.options, o)
		}
	}
	if len(rest) > 0 {
		r.spec, r.args = rest[0], rest[1:]
	}
	if len(named) > 0 {
		r.bin, r.spec, r.more = r.spec, named[0], named[1:]
	}
	if r.spec == "" {
		return nil
	}
	return r
}

// runner fills c in if words start a package from a registry, or an image, and reports whether they do.
func (c *candidate) runner(words []string, files lock.Files) bool {
	switch r := parseCall(words); {
	case r == nil:
		return c.container(words)
	case isRemote(r) || isPath(r.spec) || r.kind == lock.PyPI && strings.Contains(r.spec, "/"):
		return false
	case r.kind == lock.NPM:
		return c.npm(r, files)
	default:
		return c.pypi(r)
	}
}

func isPath(spec string) bool {
	for _, prefix := range []string{".", "/", "~", workspaceFolder, userHome} {
		if strings.HasPrefix(spec, prefix) {
			return true
		}
	}
	for _, suffix := range []string{".tgz", ".tar.gz", ".whl", ".py"} {
		if strings.HasSuffix(spec, suffix) {
			return !strings.Contains(spec, "://")
		}
	}
	underVariable := strings.HasPrefix(spec, "${") && strings.Contains(spec, "}/")
	return underVariable || strings.Contains(spec, `\`) || strings.HasPrefix(spec[1:], ":/") || strings.Contains(spec, "file:")
}

// isRemote reports whether the runner fetches from git or an address: github:a/b, a/b, name @ https://….
func isRemote(r *call) bool {
	if isPath(r.spec) {
		return false
	}
	var text strings.Builder
	for _, part := range lock.ParseTemplate(r.spec) {
		if part.Scope == lock.Text {
			text.WriteString(part.Name)
		}
	}
	spec := text.String()
	if strings.HasPrefix(spec, "@") {
		_, spec, _ = strings.Cut(spec, "/")
	}
	return strings.Contains(spec, ":") || r.kind == lock.NPM && strings.Contains(spec, "/")
}
