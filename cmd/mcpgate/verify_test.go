package main

import (
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	commands["rewrite"] = rewrite
	commands["redigest"] = redigest
	commands["commitid"] = commitID
}

// rewrite FILE REGEXP TEXT replaces every match, of which there must be one. In TEXT, \n is a line break.
func rewrite(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: rewrite FILE REGEXP TEXT")
	}
	pattern, content := regexp.MustCompile("(?m)"+args[1]), ts.ReadFile(args[0])
	if !pattern.MatchString(content) {
		ts.Fatalf("no match for %s in:\n%s", args[1], content)
	}
	content = pattern.ReplaceAllLiteralString(content, strings.ReplaceAll(args[2], `\n`, "\n"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o644))
}

// redigest FILE REGEXP TEXT rewrites a locked file, and puts its digest in the lock right, as a careful hand would.
func redigest(ts *testscript.TestScript, neg bool, args []string) {
	digest := func() string { return lock.FileDigest(args[0], []byte(ts.ReadFile(args[0]))) }
	before := digest()
	rewrite(ts, neg, args)
	rewrite(ts, neg, []string{lock.PathFor(lock.ManifestName), before, digest()})
}

// commitid VARIABLE NAME puts a commit's id in a variable.
func commitID(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: commitid VARIABLE NAME")
	}
	ts.Check(ts.Exec("git", "rev-parse", args[1]))
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}
