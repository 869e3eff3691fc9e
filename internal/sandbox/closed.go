package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// secretDepth is how many folders deep a project is searched, which reaches packages/NAME/.env.
// The search runs at each start.
const secretDepth = 2

// CloseSecrets keeps the project's files of secrets out of the grants of folders. One that is itself granted stays open.
func (p *Profile) CloseSecrets() {
	if p.Places.Root == "" || !p.Places.Harmless(Grant{Path: p.Places.Root}) {
		return
	}
	for _, path := range secretFiles(p.Places.Root, secretDepth) {
		path = safefile.Resolve(path)
		granted := slices.ContainsFunc(p.Read, func(grant string) bool { return safefile.Resolve(grant) == path })
		// A folder called .env is a Python environment.
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !granted && !covers(p.Write, path) {
			p.Closed = append(p.Closed, path)
		}
	}
}

func secretFiles(dir string, depth int) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed here cannot be listed in the sandbox
	for _, e := range entries {
		switch name, path := strings.ToLower(e.Name()), filepath.Join(dir, e.Name()); {
		case e.IsDir():
			if depth > 0 && name[0] != '.' && name != "node_modules" && name != "receipts" {
				paths = append(paths, secretFiles(path, depth-1)...)
			}
		case slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext(name)):
		case strings.HasPrefix(name+".", ".env."), name == ".envrc", name == "protect-mcp.key", name == "gateway.json" && filepath.Base(dir) == "keys":
			paths = append(paths, path)
		}
	}
	return paths
}

func (p *Profile) closes(path string) bool { return slices.Contains(p.Closed, safefile.Resolve(path)) }

// split returns what to grant in the place of path, since Landlock cannot leave a part out of a
// folder: the folders above a closed file, which may be listed, and all else in them.
func split(path string, closed []string) (listed, read []string) {
	real := safefile.Resolve(path)
	if !slices.ContainsFunc(closed, func(file string) bool { return safefile.Within(real, file) }) {
		return nil, []string{path}
	}
	entries, err := os.ReadDir(real)
	if err != nil {
		return nil, nil // the closed file itself
	}
	listed = []string{real}
	for _, e := range entries {
		// To grant a link is to grant what it points to, wherever that is.
		if e.IsDir() || e.Type().IsRegular() {
			folders, rest := split(filepath.Join(real, e.Name()), closed)
			listed, read = append(listed, folders...), append(read, rest...)
		}
	}
	return listed, read
}

// pythonStartup makes a closed .env read as empty. Python's MCP frameworks load the one in their
// working folder unasked, and crash if it exists and cannot be read. It protects nothing.
const pythonStartup = `import builtins, os, sys

def _open(file, mode="r", *args, _real=builtins.open, _os=os, **kwargs):
    try:
        return _real(file, mode, *args, **kwargs)
    except PermissionError:
        if mode not in ("r", "rt", "rb") or not _os.path.basename(str(file)).startswith(".env"):
            raise
        return _real(_os.devnull, mode, *args, **kwargs)

builtins.open = _open

# Give way to the interpreter's own module of this name, if it has one.
sys.path.remove(os.path.dirname(__file__))
_self = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = _self
`

// soothePython installs [pythonStartup], and returns the variable that makes Python run it.
func (p *Profile) soothePython(env []string) (variable string, err error) {
	dir := filepath.Join(p.Temp, "python")
	variable = "PYTHONPATH=" + dir
	for _, pair := range env {
		if own, ok := strings.CutPrefix(pair, "PYTHONPATH="); ok && own != "" {
			variable = "PYTHONPATH=" + dir + string(os.PathListSeparator) + own
		}
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	return variable, os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte(pythonStartup), 0o600)
}
