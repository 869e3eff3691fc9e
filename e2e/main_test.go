//go:build e2e

// Package e2e tries the built binary with real package managers, servers and agent clients.
// .ci/tools installs them.
package e2e

import (
	"log"
	"os"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// mcpgate is the path of the built binary.
var mcpgate string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mcpgate-e2e-")
	if err == nil {
		mcpgate, err = testkit.Build(dir, "cmd/mcpgate")
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(dir)
}
