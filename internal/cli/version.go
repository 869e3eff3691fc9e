package cli

import (
	"runtime/debug"
	"strings"
)

// stamp is set by the linker, where the builder knows more than the Go toolchain: see .goreleaser.yaml and action.yml.
var stamp string

// version is the stamp, or else the module's version, which for a clone names its commit and says
// whether it was edited. A build that recorded neither is "devel".
func version() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
