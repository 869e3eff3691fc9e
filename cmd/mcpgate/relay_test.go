package main

import (
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
)

func init() {
	programs["fakemcp"] = fakemcp.Main
	commands["servemcp"] = serveMCP
}

// servemcp VARIABLE SCRIPT serves a fake MCP server on loopback, and puts its address in the variable.
// The address with /sse added speaks HTTP+SSE.
func serveMCP(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: servemcp VARIABLE SCRIPT")
	}
	server := httptest.NewServer(fakemcp.Handler(ts.ReadFile(args[1])))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}
