// Mcpgate declares, locks and enforces what AI agents may use and do in a repository.
package main

import (
	"os"

	"github.com/mcpgate/mcpgate/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
