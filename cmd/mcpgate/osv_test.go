package main

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit/fakeosv"
)

func init() {
	commands["advisory"] = advisory
	commands["osv"] = func(ts *testscript.TestScript, _ bool, args []string) { osvOf(ts).Behave(args[0], 0) }
}

type osvKey struct{}

// serveOSV gives a story a database of its own, with nothing in it.
func serveOSV(env *testscript.Env) {
	s := fakeosv.New()
	env.Defer(s.Close)
	env.Values[osvKey{}] = s
	env.Setenv("MCPGATE_OSV", s.URL)
}

func osvOf(ts *testscript.TestScript) *fakeosv.Server { return ts.Value(osvKey{}).(*fakeosv.Server) }

// advisory NAME@VERSION FILE publishes a record. advisory NAME@VERSION ID SEVERITY FIXED makes one up.
func advisory(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 2 {
		ts.Check(osvOf(ts).Add([]byte(ts.ReadFile(args[1])), args[0]))
		return
	}
	ts.Check(osvOf(ts).Add(fmt.Appendf(nil, `{"id": %q, "modified": "2026-01-01T00:00:00Z", "aliases": ["CVE-%s"], "summary": "A flaw",
		"database_specific": {"severity": %q}, "affected": [{"package": {"ecosystem": "npm", "name": %q},
		"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": %q}]}]}]}`,
		args[1], strings.TrimPrefix(args[1], "GHSA-"), args[2], args[0][:strings.LastIndex(args[0], "@")], args[3]), args[0]))
}
