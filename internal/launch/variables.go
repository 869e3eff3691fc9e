package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// An UnsetError names a value that a server needs and this machine lacks.
type UnsetError struct {
	Server string
	// Name is the environment variable that would give the value, or the file that would hold it.
	Name string
	hint string
}

func (e *UnsetError) Error() string {
	return fmt.Sprintf("server %q needs %s, which is not set\nhint: %s", e.Server, e.Name, e.hint)
}

// variables gives values to one server's references on this machine.
type variables struct {
	Request
	folders map[string]string
	// env is what the server gets on top of the base set.
	env map[string]string
	// found holds each value that came from this machine and not from the manifest, by its reference.
	found map[lock.Part]string
	// secret holds those that came from the secret store, by name.
	secret map[string]string
}

func resolveVariables(r Request) (*variables, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	dataDir, err := home.Project(r.Root, "data", lock.Slug(r.Pinned.Name))
	if err == nil {
		err = os.MkdirAll(dataDir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	v := &variables{
		Request: r, env: map[string]string{}, found: map[lock.Part]string{}, secret: map[string]string{},
		folders: map[string]string{lock.WorkspaceFolder: cmp.Or(r.Start, r.Root), lock.UserHome: userHome, lock.DataDir: dataDir},
	}
	if err := v.loadEnvFile(); err != nil {
		return nil, err
	}
	// A fixed value may refer to a variable that is looked up, so those come first.
	declared := r.Pinned.Inputs.Env
	for _, fixed := range []bool{false, true} {
		values := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			if (declared[name].Value != nil) != fixed {
				continue
			}
			value, err := v.declared(name, declared[name])
			if isUnset(err) && !declared[name].Required {
				continue
			} else if err != nil {
				return nil, err
			}
			values[name] = value
		}
		maps.Copy(v.env, values)
	}
	return v, nil
}

func isUnset(err error) bool { return errors.As(err, new(*UnsetError)) }

func (v *variables) declared(name string, env lock.Env) (string, error) {
	if env.Value != nil {
		return v.expand(*env.Value)
	}
	value, err := v.stored(name)
	if err != nil {
		return "", err
	}
	if value = cmp.Or(value, getenv(name), v.env[name]); value == "" {
		dotenv, err := v.readDotenv(".env")
		if err != nil {
			return "", err
		}
		value = dotenv[name]
	}
	switch {
	case value != "":
		v.found[lock.Part{Scope: lock.Environment, Name: name}] = value
		return value, nil
	case env.Default != nil:
		return v.expand(*env.Default)
	}
	return "", &UnsetError{v.Pinned.Name, name, v.setHint(name) + ", or in the project's .env"}
}

func (v *variables) setHint(name string) string {
	return fmt.Sprintf("run 'mcpgate secrets set %s %s', or set it in the environment that starts the client", text.ShellWord(v.Pinned.Name), name)
}

// getenv returns a variable of this process. Some clients pass a reference on as it is when they
// cannot expand it, and that is no value.
func getenv(name string) string {
	value := os.Getenv(name)
	if slices.Contains([]string{"$" + name, "${" + name + "}", "${env:" + name + "}"}, value) {
		return ""
	}
	return value
}

func (v *variables) loadEnvFile() error {
	if v.Pinned.Inputs.EnvFile == "" {
		return nil
	}
	path, err := v.expand(v.Pinned.Inputs.EnvFile)
	if err != nil {
		return err
	}
	values, err := v.readDotenv(path)
	for name, value := range values {
		if _, declared := v.Pinned.Inputs.Env[name]; declared || !steersProcess(name) {
			v.env[name], v.found[lock.Part{Scope: lock.Environment, Name: name}] = value, value
		} else {
			v.progressf("%s: %s in %s is left out, since it can change what runs; declare it under env: to pass it", v.Pinned.Name, name, path)
		}
	}
	return err
}

// readDotenv returns no values for a file that is absent, or is a folder, as a Python .env often is.
func (v *variables) readDotenv(path string) (map[string]string, error) {
	if info, err := os.Stat(v.abs(path)); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, nil
	}
	data, err := safefile.Read(v.abs(path))
	return parseDotenv(data), err
}

// abs resolves a path of the manifest's, which is relative to the project's root.
func (v *variables) abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(v.folders[lock.UserHome], rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(v.Root, path)
}

func (v *variables) expand(template string) (string, error) {
	return lock.ParseTemplate(template).Expand(v.value)
}

func (v *variables) expandAll(templates []string) ([]string, error) {
	words := make([]string, len(templates))
	for i, t := range templates {
		var err error
		if words[i], err = v.expand(t); err != nil {
			return nil, err
		}
	}
	return words, nil
}

func (v *variables) value(ref lock.Part) (string, error) {
	unset := &UnsetError{v.Pinned.Name, ref.Name, v.setHint(ref.Name)}
	var value string
	switch ref.Scope {
	case lock.Folder:
		return v.folders[ref.Name], nil
	case lock.FileContent:
		data, err := safefile.Read(v.abs(ref.Name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		value, unset.hint = strings.TrimSpace(string(text.Decode(data))), "create that file, with the value in it"
	case lock.Input:
		unset.Name, unset.hint = lock.InputVariable(ref.Name), "VS Code asks for it; anywhere else, set it in the environment"
		value = getenv(unset.Name)
	default:
		// Files in the project give only declared variables: they must not redirect a URL or a command unreviewed.
		if _, declared := v.Pinned.Inputs.Env[ref.Name]; declared && v.env[ref.Name] != "" {
			return v.env[ref.Name], nil
		}
		stored, err := v.stored(ref.Name)
		if err != nil {
			return "", err
		}
		value = cmp.Or(stored, getenv(ref.Name))
	}
	switch {
	case value != "":
		v.found[lock.Part{Scope: ref.Scope, Name: ref.Name}] = value
		return value, nil
	case ref.Default != nil:
		return *ref.Default, nil
	}
	return "", unset
}
