// Package launch turns a pinned server into something to start or to dial on this machine. It installs
// the locked tree once, gives values to variables, and knows which pins this user may start.
//
// Its state is in the project's folder under ~/.mcpm/projects:
//
//	installs/v1/<server>-<digest>/<attempt>/  an installed tree
//	installs/v1/<server>-<digest>/current     names the attempt that finished
//	installs/v1/<server>-<digest>.last        the tree in which a package last ran
//	accepted/v1/<pin>                         an empty file for each pin that 'up' accepted
//	data/<server>/                            ${dataDir}
package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/oauth"
	"github.com/mcpgate/mcpgate/lock"
)

// A Request names a server of a project.
type Request struct {
	// Root is the project's absolute path, and Files holds its dependency locks.
	Root   string
	Files  lock.Files
	Pinned *lock.Pinned
	// Start, for the personal stack, is where the client started. It is the server's working folder and
	// ${workspaceFolder}, but gives no .env: it may be a stranger's checkout.
	Start string
	// TrustNpmrc lets an install obey the project's .npmrc. That file can send the user's credentials
	// anywhere and no pin covers it, so only a command that the user typed sets this.
	TrustNpmrc bool
	// Offline makes it an error to need an install.
	Offline bool
	// Given holds the values of variables that are about to be stored, and count as if they were.
	Given map[string]string
	// Confine may confine the server beyond what its manifest asks.
	Confine Confinement
	// Progress, if set, takes one line of progress or advice.
	Progress func(format string, args ...any)
}

func (r Request) progressf(format string, args ...any) {
	if r.Progress != nil {
		r.Progress(format, args...)
	}
}

// Ready is a server that can be started or dialled.
type Ready struct {
	Target       mcp.Target
	Placeholders mcp.Placeholders
}

// Prepare installs the server if that is still to do, and resolves its variables.
// A value that this machine lacks is an [*UnsetError].
func Prepare(ctx context.Context, r Request) (*Ready, error) {
	v, err := resolveVariables(r)
	if err != nil {
		return nil, err
	}
	var target mcp.Target
	if r.Pinned.Artifact.RegistryType == lock.URL {
		target, err = v.remote()
	} else {
		target, err = v.process(ctx)
	}
	if err != nil {
		return nil, err
	}
	ready := &Ready{Target: target, Placeholders: v.placeholders()}
	if err := v.confine(ctx, ready); err != nil {
		return nil, err
	}
	return ready, nil
}

func (v *variables) remote() (mcp.Target, error) {
	address, err := v.expand(v.Pinned.Artifact.URL)
	if err != nil {
		return mcp.Target{}, err
	}
	if err := lock.CheckURL(address); err != nil {
		return mcp.Target{}, fmt.Errorf("server %q: %s is %w\nhint: check the variables in it", v.Pinned.Name, v.Pinned.Artifact.URL, err)
	}
	signIn := oauth.NewSource(address)
	target := mcp.Target{URL: address, Transport: v.Pinned.Source.Transport, Headers: map[string]string{}, Token: signIn.Token, Lacks: signIn.Lacks}
	for name, template := range v.Pinned.Inputs.Headers {
		if value, err := v.expand(template); err == nil {
			target.Headers[name] = value
		} else if !isUnset(err) {
			return mcp.Target{}, err
		}
	}
	return target, nil
}

func (v *variables) process(ctx context.Context) (mcp.Target, error) {
	p := v.Pinned
	args, err := v.expandAll(p.Inputs.Args)
	if err != nil {
		return mcp.Target{}, err
	}
	cwd, err := v.expand(cmp.Or(p.Inputs.Cwd, "${"+lock.WorkspaceFolder+"}"))
	if err != nil {
		return mcp.Target{}, err
	}
	target := mcp.Target{Dir: v.abs(cwd), Env: environ(inherited)}
	names := slices.Sorted(maps.Keys(v.env))
	var argv []string
	var binDir string
	switch p.Artifact.RegistryType {
	case lock.NPM, lock.PyPI:
		argv, binDir, err = installedProgram(ctx, v.Request)
	case lock.OCI:
		target.Env = environ(forEngine)
		argv, err = v.container(names)
	default:
		if v.isOwnServer() {
			target.Env = os.Environ()
		}
		argv, err = v.expandAll([]string{p.Source.Command})
	}
	if err != nil {
		return mcp.Target{}, err
	}
	for _, name := range names {
		target.Env = append(target.Env, name+"="+v.env[name])
	}
	searchPath := cmp.Or(v.env["PATH"], os.Getenv("PATH"))
	if binDir != "" {
		// As under npx and uvx, the server finds the programs of its dependencies.
		target.Env = append(target.Env, "PATH="+binDir+string(os.PathListSeparator)+searchPath)
	}
	if target.Path, err = v.findProgram(argv[0], target.Dir, searchPath); err != nil {
		return mcp.Target{}, err
	}
	target.Args = slices.Concat(argv[1:], args)
	return target, nil
}

// container returns the engine's command line. Values go by name, so that no secret shows in a process list.
func (v *variables) container(names []string) ([]string, error) {
	options, err := v.expandAll(v.Pinned.Inputs.EngineArgs)
	if v.Confine == Forced {
		options = v.closedOptions(options)
	}
	argv := []string{engine(v.Pinned), "run", "-i", "--rm"}
	if (v.Pinned.Confine.On() || v.Confine == Forced) && !v.Pinned.Permissions.Online() {
		argv = append(argv, "--network=none")
	}
	for _, name := range names {
		argv = append(argv, "-e", name)
	}
	return slices.Concat(argv, options, []string{image(v.Pinned)}), err
}

// placeholders returns what must not show in a surface: folders, secrets and this machine's paths.
func (v *variables) placeholders() mcp.Placeholders {
	hidden := mcp.Placeholders(maps.Clone(v.folders))
	maps.Copy(hidden, v.secret)
	for ref, value := range v.found {
		name := strings.Trim(ref.String(), "${}")
		if ref.Scope != lock.Environment || v.Pinned.Inputs.Env[name].Secret || filepath.IsAbs(value) ||
			len(detect.Secrets(name, value)) > 0 || v.feedsSecret(ref) {
			hidden[name] = value
		}
	}
	return hidden
}

// feedsSecret reports whether a header, or a variable that is or is named like a secret, is made from ref.
func (v *variables) feedsSecret(ref lock.Part) bool {
	uses := func(template string) bool {
		return slices.ContainsFunc(lock.ParseTemplate(template), func(p lock.Part) bool { return p.Scope == ref.Scope && p.Name == ref.Name })
	}
	for name, env := range v.Pinned.Inputs.Env {
		if template := cmp.Or(env.Value, env.Default); template != nil && uses(*template) && (env.Secret || detect.CredentialName(name)) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(v.Pinned.Inputs.Headers)), uses)
}
