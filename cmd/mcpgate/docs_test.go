package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func init() {
	commands["example"] = example
	commands["follow"] = follow
	commands["copydir"] = copyDir
}

// example PAGE LANGUAGE[:N] FILE saves the page's first, or Nth, block of that language, less a leading
// "$ command". PAGE is a path in this module.
func example(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: example PAGE LANGUAGE[:N] FILE")
	}
	language, nth, _ := strings.Cut(args[1], ":")
	n, _ := strconv.Atoi(nth)
	blocks := strings.Split(ts.ReadFile(filepath.Join(testkit.Root(), args[0])), "```"+language+"\n")
	if n = max(n, 1); n >= len(blocks) {
		ts.Fatalf("%s has no such block", args[0])
	}
	block, _, _ := strings.Cut(blocks[n], "```")
	if strings.HasPrefix(block, "$ ") {
		_, block, _ = strings.Cut(block, "\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(block), 0o644))
}

// follow PAGE N runs the page's Nth block of shell commands, each of which must succeed.
func follow(ts *testscript.TestScript, neg bool, args []string) {
	script := filepath.Join(ts.Getenv("WORK"), "followed.sh")
	example(ts, neg, []string{args[0], "sh:" + args[1], script})
	// 'sh -e' goes on after a failure on the left of &&.
	ts.Check(ts.Exec("sh", "-ec", strings.ReplaceAll(ts.ReadFile(script), " && ", "\n")))
}

// copydir FROM TO copies a folder's content.
func copyDir(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}
