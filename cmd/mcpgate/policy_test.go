package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func init() { commands["policyexample"] = policyExample }

// policyexample LANGUAGE FILE saves the first block of that language in docs/policy.md, less a leading "$ command".
func policyExample(ts *testscript.TestScript, _ bool, args []string) {
	page := ts.ReadFile(filepath.Join(testkit.Root(), "docs", "policy.md"))
	_, block, _ := strings.Cut(page, "```"+args[0]+"\n")
	block, _, _ = strings.Cut(block, "```")
	if strings.HasPrefix(block, "$ ") {
		_, block, _ = strings.Cut(block, "\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(block), 0o644))
}
