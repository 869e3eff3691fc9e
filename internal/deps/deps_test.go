package deps

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

var (
	sri = "sha512-" + strings.Repeat("A", 86) + "=="
	sum = "sha256:" + strings.Repeat("ab", 32)
)

func realLock(t testing.TB) []byte {
	return testkit.Read(t, testkit.Shared(t, "data/services/npm/lockfile-v3-server-filesystem-and-esbuild.json"))
}

func TestRealNPMLock(t *testing.T) {
	data := realLock(t)
	tree, err := Parse("package-lock.json", data)
	if err = errors.Join(err, tree.CheckPinned()); err != nil {
		t.Fatal(err)
	}
	esbuild := tree.Direct("esbuild")
	line := strings.Split(string(data), "\n")[esbuild.Line-1]
	if len(tree.Packages) != 154 || !esbuild.InstallScript || esbuild.Bins["esbuild"] != "bin/esbuild" ||
		!slices.Contains(esbuild.Requires, "@esbuild/aix-ppc64") || !strings.Contains(line, `"node_modules/esbuild"`) {
		t.Errorf("%d packages, and %+v", len(tree.Packages), esbuild)
	}
	windows, _ := Parse("package-lock.json", []byte("\uFEFF"+strings.ReplaceAll(string(data), "\n", "\r\n")))
	if !reflect.DeepEqual(tree, windows) {
		t.Error("a byte order mark and CRLF change the tree")
	}
	const want = `{"name":"x","dependencies":{"@modelcontextprotocol/server-filesystem":"2025.8.21","esbuild":"0.25.0"}}`
	if got, err := PackageJSON(data); string(got) != want {
		t.Errorf("package.json is %s, %v", got, err)
	}
}

func BenchmarkParse(b *testing.B) {
	data := realLock(b)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_, _ = Parse("package-lock.json", data)
	}
}

func npmLock(entries string) string {
	return strings.ReplaceAll(`{"lockfileVersion":3,"packages":{"":{},`+entries+`}}`, "SRI", `"integrity":"`+sri+`"`)
}

func TestUnpinnedNPM(t *testing.T) {
	const inner = `"node_modules/a/node_modules/b":{"version":"1.0.0","inBundle":true}`
	for entries, want := range map[string]string{
		`"node_modules/a":{"version":"1.0.0",SRI}`:                                          "",
		`"node_modules/a":{"version":"1.0.0"}`:                                              noHash,
		`"node_modules/a":{"version":"1.0.0","integrity":"sha1-AAAA"}`:                      noHash,
		`"node_modules/a":{"version":"1.0.0","integrity":"sha512-"}`:                        noHash,
		`"node_modules/a":{"version":"1.0.0",SRI,"resolved":"https://example.com/a.tgz"}`:   notRegistry,
		`"node_modules/a":{"version":"github:a/a",SRI}`:                                     notRegistry,
		`"node_modules/a":{"version":"1.0.0",SRI,"link":1}`:                                 notRegistry,
		`"node_modules/../../a":{"version":"1.0.0",SRI}`:                                    notRegistry,
		`"node_modules/a":{"version":"1.0.0",SRI,"bundleDependencies":["b"]},` + inner + "": "",
		`"node_modules/a":{"version":"1.0.0",SRI},` + inner:                                 noHash,
	} {
		tree, err := Parse("package-lock.json", []byte(npmLock(entries)))
		if err != nil {
			t.Fatal(err)
		}
		if got := tree.Packages[len(tree.Packages)-1].Unpinned; got != want {
			t.Errorf("%s: %q, want %q", entries, got, want)
		}
	}
}

func TestRequirements(t *testing.T) {
	tree, _ := Parse("requirements.txt", []byte(strings.ReplaceAll(`# requires-python: >=3.11
colorama==0.4.6 ; sys_platform == 'win32' \
    --hash=SUM \
    --hash=SUM
    # via
    #   my-server
    #   other
my-server==1.0rc1 \
    --hash=SUM
    # via -r requirements.in
bare==1.0
weak==1.0 --hash=SUM --hash=md5:00
--index-url https://user:hush@example.com
far @ https://example.com/far.whl --hash=SUM
loose>=1 --hash=SUM`, "SUM", sum)))
	want := Package{Name: "my-server", Version: "1.0rc1", Hashes: []string{sum}, Direct: true, Requires: []string{"colorama"}, Line: 8}
	if got := tree.Direct("My_Server"); tree.Python != ">=3.11" || !reflect.DeepEqual(got, &want) {
		t.Errorf("Python %q, and %+v", tree.Python, got)
	}
	var lines []int
	for _, p := range tree.Packages {
		if p.Unpinned != "" {
			lines = append(lines, p.Line)
		}
	}
	if !slices.Equal(lines, []int{11, 12, 13, 14, 15}) || strings.Contains(tree.CheckPinned().Error(), "hush") {
		t.Errorf("unpinned lines %v: %v", lines, tree.CheckPinned())
	}
}

func TestDamagedLockIsReadOrPlaced(t *testing.T) {
	whole := npmLock(`"node_modules/a":{"version":"1.0.0",SRI,"bin":{"a":"a.js"},"dependencies":{"b":"1"}}`)
	testkit.Property(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(whole)).Draw(t, "from")
		to := rapid.IntRange(from, len(whole)).Draw(t, "to")
		data := []byte(whole[:from] + rapid.StringMatching(`[{}\[\]":,1n\\#]{0,3}`).Draw(t, "new") + whole[to:])
		if _, err := Parse("package-lock.json", data); err != nil && !errors.As(err, new(*finding.InputError)) {
			t.Fatal(err)
		}
		if tree, _ := Parse("requirements.txt", data); len(tree.Packages) > 0 && tree.CheckPinned() == nil {
			t.Fatal("JSON passed for requirements")
		}
	})
}

func TestAccountShowsOnlyHosts(t *testing.T) {
	got := account("npm error code E503\nnpm error GET https://u:hush@example.com:8/hush/@a%2fb?hush failed\nnpm error A complete log of this run is in /home\n")
	if want := "  code E503\n  GET https://example.com:8 failed"; got != want || !errors.Is(&ToolError{Output: got}, finding.ErrNotChecked) {
		t.Errorf("got %q, want %q, as a failure to check", got, want)
	}
}
