package deps

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Indexes are where the user's uv looks for packages. Each is URL or NAME=URL.
type Indexes struct {
	// Extra are asked in order, and then Default. If that is "", it is PyPI.
	Extra   []string
	Default string
	// systemCerts has uv trust the system's authorities, and not only its own.
	systemCerts bool
}

// ReadIndexes reads uv's variables, then the user's uv.toml and the system's. Like uvx, it reads no
// file of a project's. A file that cannot be read is an error, or a private name would go to PyPI.
func ReadIndexes() (Indexes, error) {
	all := Indexes{
		Extra:   strings.Fields(os.Getenv("UV_INDEX") + " " + os.Getenv("UV_EXTRA_INDEX_URL")),
		Default: cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL")),
	}
	for _, file := range slices.DeleteFunc(uvFiles(), func(file string) bool { return !filepath.IsAbs(file) }) {
		data, err := safefile.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Indexes{}, err
		}
		doc, err := confedit.Parse(file, data)
		if err != nil {
			return Indexes{}, err
		}
		all.add(doc.Get())
		all.add(doc.Get("pip"))
	}
	return all, nil
}

func uvFiles() []string {
	home, _ := os.UserHomeDir()
	user, system := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")+":/etc"
	switch {
	case os.Getenv("UV_CONFIG_FILE") != "":
		return []string{os.Getenv("UV_CONFIG_FILE")}
	case slices.Contains([]string{"1", "true"}, os.Getenv("UV_NO_CONFIG")):
		return nil
	case runtime.GOOS == "windows":
		user, system = os.Getenv("APPDATA"), os.Getenv("PROGRAMDATA")
	}
	files := []string{filepath.Join(user, "uv", "uv.toml")}
	// Only the first of the system's counts.
	for _, dir := range filepath.SplitList(system) {
		file := filepath.Join(dir, "uv", "uv.toml")
		if _, err := os.Stat(file); err == nil {
			return append(files, file)
		}
	}
	return files
}

func (all *Indexes) add(settings *confedit.Node) {
	set := func(n *confedit.Node, key string) bool { return n.Get(key).Scalar() == "true" }
	for _, index := range settings.Get("index").Children() {
		switch address := strings.TrimPrefix(index.Get("name").Scalar()+"="+index.Get("url").Scalar(), "="); {
		case set(index, "default"):
			all.Default = cmp.Or(all.Default, address)
		case !set(index, "explicit"):
			all.Extra = append(all.Extra, address)
		}
	}
	for _, address := range settings.Get("extra-index-url").Children() {
		all.Extra = append(all.Extra, address.Scalar())
	}
	all.Default = cmp.Or(all.Default, settings.Get("index-url").Scalar())
	all.systemCerts = all.systemCerts || set(settings, "native-tls") || set(settings, "system-certs")
}

// Env returns the variables that give uv the same indexes when it reads no file.
func (all Indexes) Env() (env []string) {
	if len(all.Extra) > 0 {
		env = append(env, "UV_INDEX="+strings.Join(all.Extra, " "))
	}
	if all.Default != "" {
		env = append(env, "UV_DEFAULT_INDEX="+all.Default)
	}
	if all.systemCerts {
		env = append(env, "UV_NATIVE_TLS=1", "UV_SYSTEM_CERTS=1")
	}
	return env
}
