package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["expandenv"] = expandenv }

// expandenv FROM TO copies a file with the story's variables filled in.
func expandenv(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: expandenv FROM TO")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o644))
}
