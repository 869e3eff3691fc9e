package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeoauth"
)

// signInServers holds each *fakeoauth.Server by its address.
var signInServers sync.Map

func init() {
	// fakebrowser URL follows the redirects of a sign-in.
	programs["fakebrowser"] = func() {
		if reply, err := http.Get(os.Args[1]); err == nil {
			_ = reply.Body.Close()
		}
	}
	// serveoauth VARIABLE SCRIPT is servemcp behind a sign-in, at $VARIABLE/mcp and $VARIABLE/sse.
	commands["serveoauth"] = func(ts *testscript.TestScript, _ bool, args []string) {
		fake := &fakeoauth.Server{MCP: fakemcp.Handler(ts.ReadFile(args[1]))}
		server := httptest.NewServer(fake)
		ts.Defer(server.Close)
		signInServers.Store(server.URL, fake)
		ts.Setenv(args[0], server.URL)
	}
	// expire ADDRESS access|all ends the access token, or the whole sign-in.
	commands["expire"] = func(_ *testscript.TestScript, _ bool, args []string) {
		value, _ := signInServers.Load(args[0])
		fake := value.(*fakeoauth.Server)
		fake.With(func() {
			if fake.Access = ""; args[1] == "all" {
				fake.Refresh = ""
			}
		})
	}
}
