package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
)

// npmConfig is npm's settings. They are read here because npm will not print a credential.
type npmConfig map[string]string

// loadNPMConfig reads the environment, then the project's, the user's and the global file. The first to set a key wins.
func loadNPMConfig(project []byte) npmConfig {
	config := npmConfig{}
	for _, variable := range os.Environ() {
		const prefix = "npm_config_"
		name, value, _ := strings.Cut(variable, "=")
		if value == "" || !strings.HasPrefix(strings.ToLower(name), prefix) {
			continue
		}
		if name = name[len(prefix):]; !strings.HasPrefix(name, "//") {
			name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
		}
		config[name] = value
	}
	config.add(project)
	config.add(usersFile(cmp.Or(config["userconfig"], "~/.npmrc")))
	config.add(usersFile(cmp.Or(config["globalconfig"], cmp.Or(config["prefix"], os.Getenv("PREFIX"), nodePrefix())+"/etc/npmrc")))
	return config
}

// usersFile returns what a file of settings holds, or nil. A relative path would find the project's own file.
func usersFile(path string) []byte {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		return nil
	}
	data, _ := safefile.Read(path) // npm too goes on without a file that it cannot read
	return data
}

// Routes returns, as environment variables, which registries the user's npm and uv ask. They hold no credential.
func Routes() ([]string, error) {
	indexes, err := deps.ReadIndexes()
	env := indexes.Env()
	for key, value := range loadNPMConfig(nil) {
		if (key == "registry" || strings.HasSuffix(key, ":registry")) && value != "" {
			env = append(env, "npm_config_"+key+"="+value)
		}
	}
	credential := regexp.MustCompile(`//[^/ ]*@`)
	for i := range env {
		env[i] = credential.ReplaceAllString(env[i], "//")
	}
	return env, err
}

// transport reaches a registry as npm does: through its proxy, and trusting its authorities.
func (c npmConfig) transport() http.RoundTripper {
	authorities := slices.Concat([]byte(strings.ReplaceAll(c["ca"], `\n`, "\n")+"\n"), usersFile(c["cafile"]), []byte("\n"), usersFile(os.Getenv("NODE_EXTRA_CA_CERTS")))
	return web.Transport(func(r *http.Request) (*url.URL, error) {
		for domain := range strings.SplitSeq(cmp.Or(c["noproxy"], os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), ",") {
			if domain = strings.Trim(domain, " ."); domain != "" && strings.HasSuffix("."+r.URL.Hostname(), "."+domain) {
				return nil, nil
			}
		}
		for _, key := range []string{"https-proxy", "proxy"} {
			// 'false' and 'null' stand for none.
			if proxy, err := url.Parse(c[key]); err == nil && proxy.Host != "" {
				return proxy, nil
			}
		}
		return http.ProxyFromEnvironment(r)
	}, bytes.TrimSpace(authorities))
}

func nodePrefix() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "npm")
	}
	node, _ := exec.LookPath("node")
	return filepath.Dir(filepath.Dir(safefile.Resolve(node)))
}

// add takes from an .npmrc the keys that are not set yet. Within the file, the last line wins.
func (c npmConfig) add(npmrc []byte) {
	variable := regexp.MustCompile(`\$\{[^${}?]+\??\}`)
	read := func(s string) string {
		if s = strings.TrimSpace(s); len(s) > 1 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
			s = s[1 : len(s)-1]
		} else if i := strings.IndexAny(s, ";#"); i >= 0 {
			s = strings.TrimSpace(s[:i])
		}
		return variable.ReplaceAllStringFunc(s, func(reference string) string { return os.Getenv(strings.Trim(reference, "${}?")) })
	}
	file := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(text.Decode(npmrc)), "\r", "\n")) {
		if key, value, ok := strings.Cut(line, "="); ok && read(key) == "ca[]" {
			file["ca"] += read(value) + "\n"
		} else if ok {
			file[read(key)] = read(value)
		}
	}
	for key, value := range file {
		c[key] = cmp.Or(c[key], value)
	}
}

// registry returns the address that serves the package, or "" if that is left to npm's default.
func (c npmConfig) registry(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return cmp.Or(c[scope+":registry"], c["registry"])
}

// authorization returns the header for the credentials whose key is the longest prefix of the address.
func (c npmConfig) authorization(address string) string {
	_, key, _ := strings.Cut(address, ":")
	for len(key) > len("//") {
		password, _ := base64.StdEncoding.DecodeString(c[key+":_password"])
		switch {
		case c[key+":_authToken"] != "":
			return "Bearer " + c[key+":_authToken"]
		case c[key+":_auth"] != "":
			return "Basic " + c[key+":_auth"]
		case len(password) > 0:
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(c[key+":username"]+":"+string(password)))
		}
		// Each step drops a final slash, or else the segment after one.
		key = key[:min(strings.LastIndex(key, "/")+1, len(key)-1)]
	}
	return ""
}

// askNPM returns the registry that npm uses where no project has a say.
func askNPM() (string, error) {
	dir, err := os.MkdirTemp("", "mcpgate-npm-")
	if err != nil {
		return "", finding.NotChecked(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Without this, npm would look for a project in the folders above.
	if err := safefile.Write(filepath.Join(dir, "package.json"), []byte("{}"), safefile.Shared); err != nil {
		return "", finding.NotChecked(err)
	}
	out, err := deps.NPM(context.Background(), dir, "config", "get", "registry")
	if err != nil {
		return "", finding.NotChecked(fmt.Errorf("no npm registry is configured, and %w\nhint: or set npm_config_registry to its address", err))
	}
	return strings.TrimSpace(string(out)), nil
}
