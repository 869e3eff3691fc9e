package osv

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeosv"
	"github.com/mcpgate/mcpgate/lock"
)

func freshHome(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())
}

func serve(t *testing.T, release string, records ...string) *fakeosv.Server {
	s := fakeosv.New()
	t.Cleanup(s.Close)
	t.Setenv("MCPGATE_OSV", s.URL)
	freshHome(t)
	for _, record := range records {
		if err := s.Add([]byte(record), release); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func tree(kind lock.Kind, name, version string) *deps.Tree {
	return &deps.Tree{Kind: kind, Packages: []deps.Package{{Name: name, Version: version}}}
}

func TestRecordedAdvisory(t *testing.T) {
	serve(t, "ansi-html@0.0.1", string(testkit.Read(t, testkit.Shared(t, "data/services/osv"), "vuln-GHSA-whgm-jr23-g3j9.json")))
	asked := tree(lock.NPM, "ansi-html", "0.0.1")
	got, err := New(false).Check(t.Context(), asked)
	want := []Advisory{{
		ID: "GHSA-whgm-jr23-g3j9", Aliases: []string{"CVE-2021-23424"}, Summary: "Uncontrolled Resource Consumption in ansi-html",
		Severity: "high", Package: asked.Packages[0], Fixed: "0.0.9",
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPagesAliasesAndLargeTrees(t *testing.T) {
	s := serve(t, "my-lib@1.9",
		`{"id": "PYSEC-1", "aliases": ["CVE-1"], "affected": [{"package": {"ecosystem": "PyPI", "name": "My_Lib"}, "ranges": [
			{"type": "GIT", "events": [{"fixed": "2"}]},
			{"type": "ECOSYSTEM", "events": [{"fixed": "1.2"}, {"fixed": "3.0"}, {"fixed": "2.1.post1"}]}]}]}`,
		`{"id": "GHSA-1", "aliases": ["CVE-1"], "database_specific": {"severity": "MODERATE"}}`,
		`{"id": "GHSA-2", "withdrawn": "2026-01-01T00:00:00Z"}`,
		`{"id": "GHSA-3", "database_specific": {"cwe_ids": ["CWE-506"]}}`)
	s.Behave("paged", 0)
	large := &deps.Tree{Kind: lock.PyPI}
	for i := range 2500 {
		large.Packages = append(large.Packages, deps.Package{Name: fmt.Sprint("p", i), Version: "1"})
	}
	lib := deps.Package{Name: "my-lib", Version: "1.9"}
	large.Packages = append(large.Packages, lib, lib)
	got, err := New(false).Check(t.Context(), large)
	want := []Advisory{
		{ID: "GHSA-1", Aliases: []string{"CVE-1", "PYSEC-1"}, Severity: "medium", Package: lib, Fixed: "2.1.post1"},
		{ID: "GHSA-3", Aliases: []string{}, Malware: true, Package: lib},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNoAnswerIsNoPass(t *testing.T) {
	s := serve(t, "a@1.0.0", `{"id": "GHSA-1"}`)
	check := func(how string) {
		if _, err := New(false).Check(t.Context(), tree(lock.NPM, "a", "1.0.0")); !errors.Is(err, finding.ErrNotChecked) {
			t.Errorf("%s: got %v", how, err)
		}
	}
	for _, mood := range []string{"busy", "empty", "nonsense", "endless", "forgetful"} {
		s.Behave(mood, 0)
		check(mood)
	}
	release := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer silent.Close()
	defer close(release)
	t.Setenv("MCPGATE_OSV", silent.URL)
	t.Setenv("MCPGATE_HTTP_TIMEOUT", "0.01")
	check("silent")
}

func TestCache(t *testing.T) {
	s := serve(t, "a@1.0.0", `{"id": "MAL-1", "modified": "1", "summary": "Bad"}`)
	check := func(offline bool, summary string, answered bool) {
		t.Helper()
		got, err := New(offline).Check(t.Context(), tree(lock.NPM, "a", "1.0.0"))
		if len(got) != 1 || !got[0].Malware || got[0].Summary != summary || (err == nil) != answered {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	check(false, "Bad", true)
	s.Behave("forgetful", 0)
	check(false, "Bad", true)
	check(true, "Bad", false)
	freshHome(t)
	check(false, "", false)
}

func TestRate(t *testing.T) {
	for score, want := range map[string]lock.Severity{
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H":                    "high",
		"CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N":                    "medium",
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N": "critical",
		"9.8": "",
	} {
		if got := rate("", []vector{{score}}); got != want {
			t.Errorf("%s: got %q", score, got)
		}
	}
}
