// Package earlyhook answers 'mcpgate hook' before the rest of the program is initialised.
//
// The hook starts on every tool call, and the initialisers of what sigstore-go imports (gRPC,
// OpenAPI, OpenTelemetry) cost a good part of what deciding a call does. Go initialises next the first
// package, in the order of import paths, whose imports are all ready. Those libraries wait for
// net/http, and this package does not, so it comes first and ends the process.
//
// Only speed depends on that order: were this package last, or absent, the reply would be the same.
// The story hook/early.txtar fails if something that the hook imports comes to need net/http.
package earlyhook

import (
	"os"
	"runtime/debug"

	"golang.org/x/term"

	"github.com/mcpgate/mcpgate/internal/enforce"
)

func init() {
	// Most runs are short and keep little. At the default pace, the initialisers alone would start a collection.
	debug.SetGCPercent(400)

	hook := enforce.Hook{Stdin: os.Stdin, Deadline: enforce.Deadline}
	// These are the forms that clients run. All others, and a person at a terminal, are for package cli.
	switch args := os.Args; {
	case len(args) == 2 && args[1] == "hook":
	case len(args) == 4 && args[1] == "hook" && args[2] == "--entry":
		hook.Entry = args[3]
	default:
		return
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return
	}
	reply := hook.Run()
	_, _ = os.Stderr.WriteString(reply.Stderr)
	_, _ = os.Stdout.WriteString(reply.Stdout)
	os.Exit(reply.Code)
}
