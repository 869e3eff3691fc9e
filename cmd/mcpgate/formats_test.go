package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/oauth"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/receipts"
)

// frozen is testdata/formats/1.txtar, unpacked for a user who is also this process's.
type frozen struct {
	*testkit.User
	// paths holds where each file of the archive went.
	paths map[string]string
	// posted holds, by path, the last form that the authorisation server got.
	posted map[string]url.Values
}

const frozenServer = "https://tracker.example.com/mcp"

// frozenSecret stands in the archive as {{name}}, so that no key or token is committed.
func frozenSecret(name string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("frozen example: "+name)))
}

func thaw(t *testing.T) *frozen {
	program, err := exec.LookPath("mcpgate")
	if err != nil {
		t.Fatal(err)
	}
	f := &frozen{testkit.NewUser(t, program), map[string]string{}, map[string]url.Values{}}
	t.Setenv("HOME", f.Home)
	t.Setenv("USERPROFILE", f.Home)
	t.Setenv("MCPM_DISABLE_OS_KEYCHAIN", "1")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		f.posted[r.URL.Path] = r.PostForm
		fmt.Fprint(w, `{"access_token": "renewed"}`)
	}))
	t.Cleanup(server.Close)
	state, stateErr := home.Project(f.Dir)
	archive, err := txtar.ParseFile(filepath.Join("testdata", "formats", "1.txtar"))
	if err := errors.Join(stateErr, err); err != nil {
		t.Fatal(err)
	}
	folders := map[string]string{"project": f.Dir, "home": filepath.Join(f.Home, ".mcpm"), "state": state}
	// NOW is for the local details, which are dropped with age.
	values := map[string]string{"PROJECT": filepath.ToSlash(f.Dir), "SERVER": server.URL, "NOW": time.Now().UTC().Format(time.RFC3339)}
	for _, file := range archive.Files {
		content := regexp.MustCompile(`{{\w+}}`).ReplaceAllStringFunc(string(file.Data), func(name string) string {
			name = strings.Trim(name, "{}")
			return cmp.Or(values[name], frozenSecret(name))
		})
		if strings.Contains(file.Name, "/v1/") {
			content = strings.TrimSuffix(content, "\n") // the archive's own
		}
		folder, name, _ := strings.Cut(file.Name, "/")
		f.paths[file.Name] = filepath.Join(folders[folder], name)
		testkit.Write(t, f.paths[file.Name], content)
	}
	f.Run("git", "add", "--all")
	f.Run("git", "commit", "--quiet", "--message=frozen")
	return f
}

// matching returns the places of the archive's files that match the pattern. There must be some.
func (f *frozen) matching(t *testing.T, pattern string) (paths []string) {
	for name, path := range f.paths {
		if ok, _ := filepath.Match(pattern, name); ok {
			paths = append(paths, path)
		}
	}
	if paths == nil {
		t.Fatalf("the archive has no %s", pattern)
	}
	return paths
}

func rewriter[T any](parse func([]byte) (T, error), write func(T) ([]byte, error)) func([]byte) ([]byte, error) {
	return func(data []byte) ([]byte, error) {
		value, err := parse(data)
		if err != nil {
			return nil, err
		}
		return write(value)
	}
}

func jsonLine[T any]() func([]byte) ([]byte, error) {
	return rewriter(func(data []byte) (value T, err error) { return value, json.Unmarshal(data, &value) }, func(value T) ([]byte, error) {
		data, err := json.Marshal(value)
		return append(data, '\n'), err
	})
}

// What is read and written again has the same bytes, so no field has been forgotten.
func TestFrozenFormatsLoseNothing(t *testing.T) {
	f := thaw(t)
	signer := rewriter(receipts.ParseSigner, func(s receipts.Signer) ([]byte, error) { return s.File(), nil })
	for pattern, rewrite := range map[string]func([]byte) ([]byte, error){
		"project/mcpm-lock.yaml":  rewriter(func(data []byte) (*lock.File, error) { return lock.ParseLock("lock", data) }, (*lock.File).Marshal),
		"project/.mcpm/surface/*": rewriter(func(data []byte) (*lock.Surface, error) { return lock.ParseSurface("surface", data) }, (*lock.Surface).Marshal),
		"project/.mcpm/signers/*": signer,
		"home/keys/retired/*":     signer,
		"home/keys/signing.json":  rewriter(receipts.ParseKey, func(k receipts.Key) ([]byte, error) { return k.File(), nil }),
		"home/guard/*":            jsonLine[guard.Record](),
		"home/guard-events.jsonl": jsonLine[guard.Event](),
	} {
		for _, path := range f.matching(t, pattern) {
			want := testkit.Read(t, path)
			if got, err := rewrite(want); err != nil || string(got) != string(want) {
				t.Errorf("%s became\n%s\n%v", path, got, err)
			}
		}
	}
}

func TestFrozenFormatsWork(t *testing.T) {
	f := thaw(t)
	says := func(want string, args ...string) {
		t.Helper()
		if out := f.Run("mcpgate", args...); !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("mcpgate %s does not say %s:\n%s", strings.Join(args, " "), want, out)
		}
	}
	// This covers the manifest, the lock with its digests and pins, the hooks and the ledger.
	says(`"findings": \[\]`, "verify", "--offline", "--json")
	says(`2 tests, 0 findings`, "policy", "test")
	says(`io.github.acme/old`, "import", "--global", "--dry-run", "--offline")
	says(`(?s)5739d30e29404dce.*revoked`, "keys", "list")
	says(`(?s)deny +Write .* sealed .*"notes.txt".*allow +Bash .* waiting .*"git status"`, "receipts", "log")
	says(`sealed 2 receipts`, "receipts", "seal")
	says(`"findings": \[\]`, "verify", "--offline", "--json", "--base", "HEAD")
	says(`Reads a \S*note.*draft`, "guard", "accept-drift", "loose", "--dry-run")

	// With no remote, only the user's approval lets this start.
	pin := regexp.MustCompile(`"local",\s*"--pin",\s*"(.*?)"`).FindStringSubmatch(f.Read(".mcp.json"))[1]
	run := f.Command("mcpgate", "run", "local", "--pin", pin)
	run.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n")
	if out, err := run.CombinedOutput(); err != nil || !strings.Contains(string(out), "Plans the day.") {
		t.Errorf("run: %v\n%s", err, out)
	}

	if value, err := secrets.Get(frozenBinding); value != "plum" {
		t.Errorf("the secret is %q: %v", value, err)
	}
	if aliases, err := home.Aliases(); aliases["notes"] != "io.github.acme/notes" {
		t.Errorf("the aliases are %v: %v", aliases, err)
	}
	if policy, err := guard.LoadPolicy(); policy.Action("owasp-mcp-2-instruction-injection-in-response", time.Now()) != guard.Ignore {
		t.Errorf("the guard's policy is %v: %v", policy, err)
	}
	if pins, err := guard.LoadMCPMPins("old"); !pins.ToolChanged("read", []byte(`{"name":"read"}`)) {
		t.Errorf("mcpm's pins are %v: %v", pins, err)
	}
	if profiles, err := launch.MCPMProfiles(); profiles["old"].ScratchDir != "/srv/old" {
		t.Errorf("mcpm's profiles are %v: %v", profiles, err)
	}

	// The user's hooks are shared by the projects of a repository, so another one leaves them for this one.
	f.Write("other/protect.cedar", f.Read("protect.cedar"))
	f.Run("mcpgate", "-C", "other", "hooks", "install")
	says(`git hook stays`, "-C", "other", "hooks", "uninstall")

	source := oauth.NewSource(frozenServer)
	if token, err := source.Token(t.Context(), ""); token != frozenSecret("access") {
		t.Errorf("the token is %q: %v", token, err)
	}
	token, err := source.Token(t.Context(), frozenSecret("access"))
	if want := (url.Values{
		"grant_type": {"refresh_token"}, "refresh_token": {frozenSecret("refresh")}, "resource": {frozenServer},
		"client_id": {"frozen"}, "client_secret": {frozenSecret("client")},
	}); token != "renewed" || f.posted["/token"].Encode() != want.Encode() {
		t.Errorf("the refresh posted %v, and gave %q: %v", f.posted, token, err)
	}
	if revoked, err := oauth.Logout(t.Context(), frozenServer); !revoked || f.posted["/revoke"] == nil {
		t.Errorf("the sign-in was not revoked: %v", err)
	}
}

var frozenBinding = secrets.Binding{Project: "/srv/project", Target: "npm:@acme/notes", Name: "NOTES_TOKEN"}

// A later version may mean something else by the same fields.
func TestLaterFormatsAreRefused(t *testing.T) {
	f := thaw(t)
	command := func(args ...string) func() error {
		return func() error { return f.Command("mcpgate", args...).Run() }
	}
	verify := command("verify", "--offline")
	version := regexp.MustCompile(`(?i)(version"?: ?"?)\d+`)
	for pattern, open := range map[string]func() error{
		"project/mcpm.yaml":         verify,
		"project/mcpm-lock.yaml":    verify,
		"project/.mcpm/hooks.json":  verify,
		"project/.mcpm/signers/f*":  verify,
		"project/protect.test.yaml": command("policy", "test"),
		"project/.mcpm/surface/l*": func() error {
			return errorOf(lock.ParseSurface("surface", []byte(f.Read(".mcpm/surface/local.json"))))
		},
		"home/keys/signing.json":  command("receipts", "seal", "--dry-run"),
		"home/secrets.json":       func() error { return errorOf(secrets.Get(frozenBinding)) },
		"home/keychain/v1/*":      func() error { return errorOf(oauth.NewSource(frozenServer).Token(t.Context(), "")) },
		"home/guard/*":            func() error { return errorOf(guard.Records()) },
		"home/pins.json":          func() error { return errorOf(guard.LoadMCPMPins("old")) },
		"home/guard-confine.yaml": func() error { return errorOf(launch.MCPMProfiles()) },
	} {
		if err := open(); err != nil {
			t.Errorf("%s, as it is: %v", pattern, err)
		}
		saved := map[string]string{}
		for _, path := range f.matching(t, pattern) {
			saved[path] = string(testkit.Read(t, path))
			first := version.FindString(saved[path])
			testkit.Write(t, path, strings.Replace(saved[path], first, version.ReplaceAllString(first, "${1}99"), 1))
		}
		if open() == nil {
			t.Errorf("%s opens at version 99", pattern)
		}
		for path, content := range saved {
			testkit.Write(t, path, content)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
