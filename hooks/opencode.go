package hooks

import (
	_ "embed"
	"strconv"
	"strings"
)

// InstallNotice is what a hook entry says on a machine without mcpgate. It holds no quote, so it
// can stand in a shell line, in JSON and in JavaScript as it is.
const InstallNotice = "This project checks tool calls with mcpgate. To get it: https://github.com/mcpgate/mcpgate#install"

//go:embed opencode.js
var openCodeShim string

// OpenCodeShim returns the plugin through which OpenCode, which runs no commands as hooks, calls
// mcpgate. If mcpgate is required, a machine without it is refused every call.
func OpenCodeShim(required bool) string {
	return strings.NewReplacer("required = false", "required = "+strconv.FormatBool(required), "NOTICE", InstallNotice).Replace(openCodeShim)
}
