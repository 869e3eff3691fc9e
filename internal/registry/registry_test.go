package registry

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// isolate hides this machine's settings and programs, and returns the path of the user's .npmrc.
func isolate(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "UV_INDEX", "UV_EXTRA_INDEX_URL", "PATH",
		"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE", "UV_NO_CONFIG", "NO_PROXY", "no_proxy", "npm_config_noproxy"} {
		t.Setenv(name, "")
	}
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("npm_config_globalconfig", filepath.Join(dir, "global"))
	t.Setenv("npm_config_userconfig", filepath.Join(dir, "user"))
	return filepath.Join(dir, "user")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestNPMConfiguration(t *testing.T) {
	userFile := isolate(t)
	if _, err := New(nil).Package(t.Context(), lock.NPM, "a"); !errors.Is(err, finding.ErrNotChecked) || !strings.Contains(err.Error(), "npm_config_registry") {
		t.Errorf("with neither settings nor npm: %v", err)
	}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"versions":{},"dist-tags":{"asked":%q}}`, r.URL.EscapedPath()+" "+r.Header.Get("Authorization"))
	})
	t.Setenv("TOKEN", "t")
	testkit.Write(t, userFile, strings.NewReplacer("HOST", strings.TrimPrefix(address, "http:"), "\n", "\r\n").Replace("\uFEFF"+`registry = http:HOST/user/ ; ours
; registry=http:HOST/comment
@acme:registry="http:HOST/acme/npm"
HOST/acme/:_authToken=${TOKEN}
HOST/us:_authToken=a prefix of a segment
HOST/project/:username=u
HOST/project/:_password="cA=="
`))
	project := []byte("registry=" + address + "/project")
	check := func(npmrc []byte, name, want string) {
		t.Helper()
		if p, err := New(npmrc).Package(t.Context(), lock.NPM, name); err != nil || p.Tags["asked"] != want {
			t.Errorf("%s: %v, %v; want %q", name, p, err, want)
		}
	}
	check(nil, "a", "/user/a ")
	check(nil, "@acme/a", "/acme/npm/@acme%2fa Bearer t")
	check(project, "a", "/project/a Basic dTpw")
	t.Setenv("npm_config_registry", address+"/env")
	check(project, "a", "/env/a ")
}

func TestNPMProxyAndAuthority(t *testing.T) {
	userFile := isolate(t)
	answer := func(by string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"versions":{},"dist-tags":{"by":%q}}`, by)
		}
	}
	secure := httptest.NewTLSServer(answer("secure"))
	defer secure.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	testkit.Write(t, userFile+".pem", authority)
	proxied := "registry=" + serve(t, answer("registry")) + "\nhttps-proxy=null\nproxy=" + serve(t, answer("proxy"))
	for npmrc, want := range map[string]string{
		proxied:                         "proxy",
		proxied + "\nnoproxy=127.0.0.1": "registry",
		"registry=" + secure.URL + "\ncafile=" + userFile + ".pem":     "secure",
		"registry=" + secure.URL + fmt.Sprintf("\nca[]=%q", authority): "secure",
	} {
		testkit.Write(t, userFile, npmrc)
		if p, err := New(nil).Package(t.Context(), lock.NPM, "a"); err != nil || p.Tags["by"] != want {
			t.Errorf("%s: %v, %v; want an answer by %s", npmrc, p, err, want)
		}
	}
}

func TestUVSettings(t *testing.T) {
	dir := filepath.Dir(isolate(t))
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.URL.Path != "/ours/a/" || user+password != "up" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"files":[]}`)
	})
	t.Setenv("NETRC", filepath.Join(dir, "netrc"))
	testkit.Write(t, filepath.Join(dir, "netrc"), "machine localhost login x password y\nmachine 127.0.0.1\n login u\n password p\ndefault login z password z\n")
	for settings, valid := range map[string]bool{
		`index-url = "HOST/ours"`: true, "[pip]\nindex-url = 'HOST/ours'": true, `index-url = "HOST/ours`: false,
		"[[index]]\nurl = 'HOST/torch'\nexplicit = true\n[[index]]\nurl = 'HOST/last'\ndefault = true\n[[index]]\nname = 'ours'\nurl = 'HOST/ours'": true,
	} {
		testkit.Write(t, filepath.Join(dir, "uv", "uv.toml"), strings.ReplaceAll(settings, "HOST", address))
		// Were the file not read, the request below would go to the public index.
		if indexes, err := deps.ReadIndexes(); err == nil && !strings.HasPrefix(indexes.Default, address) {
			t.Fatalf("%s gives %+v", settings, indexes)
		}
		if _, err := New(nil).Package(t.Context(), lock.PyPI, "a"); (err == nil) != valid {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestRealPackument(t *testing.T) {
	isolate(t)
	path := testkit.Shared(t, "data/services/npm/packument-server-filesystem-trimmed.json")
	c := New([]byte("registry=" + serve(t, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })))
	const name = "@modelcontextprotocol/server-filesystem"
	if r, err := c.Release(t.Context(), lock.NPM, name, "2026.7.10"); err != nil || !strings.HasPrefix(r.Hashes[0], "sha512-Mmjg4") {
		t.Errorf("%+v, %v", r, err)
	}
	if _, err := c.Release(t.Context(), lock.NPM, name, "9.9.9"); !errors.Is(err, web.ErrNotFound) {
		t.Error(err)
	}
}

func TestPythonIndexes(t *testing.T) {
	isolate(t)
	pages := map[string]string{
		"/json/my-server/": `{"files":[{"filename":"my_server-1.0-py3-none-any.whl","hashes":{"sha256":"aa"},"yanked":false,"upload-time":null},
			{"filename":"My-Server-1.0.tar.gz","hashes":{"sha256":"bb"}},{"filename":"my_server-2.0.zip","hashes":{},"yanked":"a & b"}]}`,
		"/html/my-server/": `<A HREF="../my_server-1.0-py3-none-any.whl#sha256=aa">x</A><a href='/My-Server-1.0.tar.gz?x=1#sha256=bb'>x</a>
			<a href="my_server-2.0.zip" data-yanked="a &amp; b">x</a>`,
		"/portal/my-server/": `<a href="/login">Sign in</a>`,
	}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/private") && user+password != "up" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if pages[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, pages[r.URL.Path])
	})
	t.Setenv("UV_INDEX", "our-own="+address+"/private")
	t.Setenv("UV_INDEX_OUR_OWN_USERNAME", "u")
	t.Setenv("UV_INDEX_OUR_OWN_PASSWORD", "p")
	want := map[string]*Release{
		"1.0": {Version: "1.0", Hashes: []string{"sha256:aa", "sha256:bb"}},
		"2.0": {Version: "2.0", Yanked: true, Deprecated: "yanked: a & b"},
	}
	for _, form := range []string{"/json", "/html/"} {
		t.Setenv("UV_DEFAULT_INDEX", address+form)
		c := New(nil)
		if p, err := c.Package(t.Context(), lock.PyPI, "My.Server"); err != nil || !reflect.DeepEqual(p.Releases, want) {
			t.Errorf("%s: %+v, %v", form, p, err)
		}
		if r, err := c.Release(t.Context(), lock.PyPI, "my-server", "1.0.0"); err != nil || r.Version != "1.0" {
			t.Errorf("%s: %+v, %v", form, r, err)
		}
	}
	t.Setenv("UV_DEFAULT_INDEX", address+"/portal")
	if _, err := New(nil).Package(t.Context(), lock.PyPI, "my-server"); !errors.Is(err, finding.ErrNotChecked) {
		t.Errorf("a sign-in page gives %v", err)
	}
}

func TestImageDigest(t *testing.T) {
	isolate(t)
	server := fakeregistry.New()
	defer server.Close()
	want, err := server.PublishImage("acme/db:1")
	if err != nil {
		t.Fatal(err)
	}
	ask := func(version string) (string, error) {
		return New(nil).ImageDigest(t.Context(), server.Host()+"/acme/db", version)
	}
	for _, version := range []string{"1", want, "moved@" + want} {
		if got, err := ask(version); got != want {
			t.Errorf("%s: %s, %v", version, got, err)
		}
	}
	if _, err := ask("2"); !errors.Is(err, web.ErrNotFound) {
		t.Error(err)
	}
	for _, mood := range []string{"down", "nonsense"} {
		server.Behave(mood, 0)
		if _, err := ask("1"); !errors.Is(err, finding.ErrNotChecked) {
			t.Errorf("%s: %v", mood, err)
		}
	}
}

func TestSameIntegrity(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"sha512-a", "sha1-x sha512-a"}: true, {"sha512-a sha1-x", "sha512-b sha1-x"}: false,
		{"sha512-a sha512-b", "sha512-a"}: false, {"sha512-a", "sha1-x"}: false, {"", ""}: false,
	} {
		if SameIntegrity(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
