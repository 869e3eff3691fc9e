//go:build e2e

package e2e

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// A release is a snapshot for this machine alone.
type release struct {
	version, dist, npm string
	binary             []byte
}

func buildRelease(t *testing.T) release {
	// It is built in the checkout, since the build cache knows packages by their folders.
	// GoReleaser takes files from nowhere else.
	folder := fmt.Sprintf("build/test-%d", os.Getpid())
	dir := filepath.Join(testkit.Root(), folder)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	config := strings.ReplaceAll(string(testkit.Read(t, testkit.Root(), ".goreleaser.yaml")), " build/", " "+folder+"/")
	config = regexp.MustCompile(`targets: .*`).ReplaceAllString(config, "targets: [linux_"+runtime.GOARCH+"]")
	cmd := exec.CommandContext(t.Context(), "goreleaser", "release", "--snapshot", "--config=-")
	cmd.Dir, cmd.Stdin, cmd.Env = testkit.Root(), strings.NewReader(config), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("DEPRECATED")) {
		t.Fatalf("goreleaser: %v\n%s", err, out)
	}
	r := release{dist: filepath.Join(dir, "dist"), npm: filepath.Join(dir, "npm")}
	var metadata struct {
		Version string `json:"version"`
	}
	if err := json.Unmarshal(testkit.Read(t, r.dist, "metadata.json"), &metadata); err != nil {
		t.Fatal(err)
	}
	r.version, r.binary = metadata.Version, testkit.Read(t, onlyFile(t, r.dist, "*", "mcpgate"))
	return r
}

func onlyFile(t *testing.T, pattern ...string) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(pattern...))
	if len(files) != 1 {
		t.Fatalf("%s matches %q: %v", filepath.Join(pattern...), files, err)
	}
	return files[0]
}

const serverConfig = `{"mcpServers": {"vars": {"command": "node", "args": ["server.js"]}}}`

// tryMainJob adopts a server with the mcpgate on the user's PATH, commits, and passes and fails the gate.
func tryMainJob(u *testkit.User) {
	u.Write("server.js", variablesServer)
	u.Write(".mcp.json", serverConfig)
	u.Run("sh", "-ec", "mcpgate init --yes; git add --all; git commit --quiet --message=adopt; mcpgate verify")
	u.Write(".mcp.json", strings.Replace(serverConfig, "server.js", "other.js", 1))
	u.Exits(1, "sh", "-c", "mcpgate verify")
}

func TestRelease(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this installs Linux's packages")
	}
	r := buildRelease(t)
	for name, try := range map[string]func(*testing.T, release){
		"files": tryFiles, "deb": tryDeb, "npm": tryNPM, "npx": tryNPX, "action": tryActionDownload,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(t, r)
		})
	}
}

func tryFiles(t *testing.T, r release) {
	if program, err := elf.NewFile(bytes.NewReader(r.binary)); err != nil || program.Section(".interp") != nil {
		t.Errorf("the binary is not static: %v", err)
	}
	list := string(testkit.Read(t, r.dist, "checksums.txt"))
	packages, _ := filepath.Glob(filepath.Join(r.npm, "*"))
	archive := onlyFile(t, r.dist, "*.tar.gz")
	for _, file := range append(packages, archive, onlyFile(t, r.dist, "*.deb")) {
		if !strings.Contains(list, fmt.Sprintf("%x  %s\n", sha256.Sum256(testkit.Read(t, file)), filepath.Base(file))) {
			t.Errorf("checksums.txt lacks %s:\n%s", file, list)
		}
	}
	u := testkit.NewUser(t, mcpgate)
	u.Run("tar", "-xzf", archive, "LICENSE", "NOTICES", "man/mcpgate-guard-run.1.gz", "completions/mcpgate.zsh")
	if !strings.Contains(u.Read("NOTICES"), "github.com/cedar-policy/cedar-go: LICENSE") {
		t.Error("NOTICES lacks a licence")
	}
}

func checkVersion(t *testing.T, u *testkit.User, r release) {
	t.Helper()
	if got := u.Run("sh", "-c", "mcpgate --version"); got != r.version+"\n" {
		t.Errorf("the version is %q, want %s", got, r.version)
	}
}

func tryDeb(t *testing.T, r release) {
	root := t.TempDir()
	u := testkit.NewUser(t, filepath.Join(root, "usr", "bin", "mcpgate"))
	u.Run("dpkg-deb", "--extract", onlyFile(t, r.dist, "*.deb"), root)
	checkVersion(t, u, r)
	tryMainJob(u)
	share := filepath.Join(root, "usr", "share")
	if page := u.Run("zcat", filepath.Join(share, "man", "man1", "mcpgate-verify.1.gz")); !strings.Contains(page, `\fB\-\-base REF\fR`) || !strings.Contains(page, r.version) {
		t.Errorf("the page of verify:\n%s", page)
	}
	u.Run("bash", "-ec", `source "$0"; complete -p mcpgate`, filepath.Join(share, "bash-completion", "completions", "mcpgate"))
}

// npmUser has a registry on loopback that serves the release's packages, and a folder for global installs.
func npmUser(t *testing.T, r release) (u *testkit.User, prefix string) {
	prefix = filepath.Join(t.TempDir(), "it's mine")
	u = testkit.NewUser(t, filepath.Join(prefix, "bin", "mcpgate"))
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(r.npm))))
	files, _ := filepath.Glob(filepath.Join(r.npm, "*.tgz"))
	for _, file := range files {
		var manifest object
		if err := json.Unmarshal([]byte(u.Run("tar", "-xzOf", file, "package/package.json")), &manifest); err != nil || manifest["scripts"] != nil {
			t.Fatalf("%s has the scripts %v: %v", file, manifest["scripts"], err)
		}
		manifest["dist"] = object{"tarball": server.URL + "/files/" + filepath.Base(file)}
		listing := jsonText(object{"name": manifest["name"], "dist-tags": object{"latest": r.version}, "versions": object{r.version: manifest}})
		mux.HandleFunc("/"+strings.ReplaceAll(manifest["name"].(string), "/", "%2f"), func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, listing) })
	}
	u.Env = append(u.Env, "npm_config_registry="+server.URL, "npm_config_prefix="+prefix, "npm_config_userconfig="+filepath.Join(u.Home, ".npmrc"),
		"npm_config_cache="+filepath.Join(u.Home, ".npm"), "npm_config_audit=false", "npm_config_update_notifier=false")
	return u, prefix
}

func tryNPM(t *testing.T, r release) {
	u, prefix := npmUser(t, r)
	launcher := filepath.Join(prefix, "bin", "mcpgate")
	u.Run("npm", "install", "--global", "mcpgate")
	// A client starts its servers together, and each may be the first run, which rewrites the launcher.
	if got := u.Run("sh", "-c", "for i in 1 2 3 4; do mcpgate --version >$HOME/$i & done; wait; cat $HOME/[1-4]"); got != strings.Repeat(r.version+"\n", 4) {
		t.Errorf("first runs:\n%s", got)
	}
	if got := u.Run("env", "PATH=/nowhere", launcher, "--version"); got != r.version+"\n" {
		t.Errorf("without Node: %s", got)
	}
	tryMainJob(u)
	// The shims of pnpm, Yarn and Windows go through Node every time.
	u.Exits(1, "node", launcher, "verify")

	moved := prefix + " now"
	if err := os.Rename(prefix, moved); err != nil {
		t.Fatal(err)
	}
	launcher = filepath.Join(moved, "bin", "mcpgate")
	u.Run(launcher, "--version")
	u.Run("env", "PATH=/nowhere", launcher, "--version")
	if err := os.RemoveAll(filepath.Join(moved, "lib", "node_modules", "mcpgate", "node_modules")); err != nil {
		t.Fatal(err)
	}
	if out := u.Exits(2, launcher, "--version"); !strings.Contains(out, "hint: install mcpgate again") {
		t.Errorf("without its binary: %s", out)
	}
}

// What npx puts on PATH is gone when a client looks for it.
func tryNPX(t *testing.T, r release) {
	if _, err := exec.LookPath("mcpgate"); err == nil {
		t.Skip("mcpgate is installed on this machine")
	}
	u, _ := npmUser(t, r)
	u.Write("server.js", variablesServer)
	u.Write(".mcp.json", serverConfig)
	refused := func(args ...string) {
		t.Helper()
		before := u.Run("git", "status", "--short")
		out := u.Exits(2, "npx", append([]string{"--yes", "mcpgate"}, args...)...)
		if !strings.Contains(out, "npm install --global mcpgate") || u.Read(".mcp.json") != serverConfig || u.Run("git", "status", "--short") != before {
			t.Errorf("npx mcpgate %s:\n%s", args, out)
		}
	}
	refused("init", "--yes")
	refused("guard", "enable")
	u.Write("mcpm.yaml", "version: \"1\"\nclients: [claude-code]\nservers:\n  vars: {command: node, args: [server.js]}\n")
	refused("up")
	refused("hooks", "install")

	u.Run(mcpgate, "up")
	u.Run("npx", "mcpgate", "verify")
	if out := u.Exits(1, "npx", "mcpgate", "doctor", "--no-start"); !strings.Contains(out, "put mcpgate's folder on the PATH") {
		t.Errorf("npx mcpgate doctor:\n%s", out)
	}

	// A project's own copy lasts, but is not on the clients' PATH either.
	u.Write("package.json", "{}")
	u.Write(".mcp.json", serverConfig)
	u.Run("npm", "install", "--save-dev", "mcpgate")
	if out := u.Run("npx", "mcpgate", "up"); !strings.Contains(out, "mcpgate is not on your PATH") {
		t.Errorf("npx mcpgate up:\n%s", out)
	}
}
