package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

func init() { commands["pinof"] = pinOf }

// pinof FILE NAME puts in $PIN the pin that a client's config in the current folder gives the entry.
func pinOf(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: pinof FILE NAME")
	}
	configs, err := clients.Read(workspace.Dir(ts.MkAbs(".")))
	ts.Check(err)
	for _, e := range configs.Entries() {
		if _, pin, ok := e.Guards(); ok && e.Config.File == args[0] && e.Name == args[1] {
			ts.Setenv("PIN", pin)
			return
		}
	}
	ts.Fatalf("%s has no guarded entry %q", args[0], args[1])
}
