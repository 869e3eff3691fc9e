// Mcpgate declares, locks and enforces what AI agents may use and do in a repository.
package main

import (
	"os"

	"github.com/mcpgate/mcpgate/internal/cli"
	_ "github.com/mcpgate/mcpgate/internal/earlyhook" // answers the hook without waiting for main
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
