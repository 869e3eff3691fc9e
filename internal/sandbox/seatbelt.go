package sandbox

import (
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// SeatbeltProgram applies a profile on macOS.
const SeatbeltProgram = "/usr/bin/sandbox-exec"

// seatbelt returns the profile in Seatbelt's language, in which the last rule that matches wins.
// It starts from "allow": what a runtime needs of Mach services changes with each release of macOS.
func (p *Profile) seatbelt(dir string) string {
	var b strings.Builder
	rule := func(operations, filter string, paths ...string) {
		b.WriteString("(" + operations)
		for _, path := range paths {
			b.WriteString("\n  (" + filter + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `")`)
		}
		b.WriteString(")\n")
	}
	allow := func(operations, filter string, paths ...string) { rule("allow "+operations, filter, paths...) }
	// Seatbelt judges a path once its links are resolved.
	resolved := func(paths ...string) (all []string) {
		for _, path := range paths {
			all = append(all, safefile.Resolve(path))
		}
		return all
	}
	b.WriteString(`(version 1)
(allow default)
(deny file-read-data file-write* network* signal appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.pasteboard.1"))
(allow signal (target same-sandbox))
`)
	allow("file-read-data", "subpath", around([]string{
		"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/System/iOSSupport", "/Library", "/Applications",
		"/usr", "/bin", "/sbin", "/opt", "/nix/store", "/private/etc", "/private/var/db", "/private/var/select",
	}, safefile.Resolve(p.Places.Home))...)
	allow("file-read-data", "literal", "/", safefile.Resolve(dir), "/private/var/run/resolv.conf", "/dev/random", "/dev/urandom", "/dev/autofs_nowait")
	allow("file-read-data file-write-data", "subpath", "/dev/null", "/dev/zero", "/dev/fd", "/dev/dtracehelper")
	allow("file-read-data", "subpath", resolved(append(p.writable(), p.Read...)...)...)
	if p.Closed != nil {
		rule("deny file-read-data", "literal", p.Closed...)
	}
	allow("file-write* network*", "subpath", resolved(p.writable()...)...)
	if p.Network {
		b.WriteString("(allow network-outbound (remote ip \"*:*\"))\n(allow network-bind network-inbound (local ip \"*:*\"))\n")
		allow("network-outbound", "literal", "/private/var/run/mDNSResponder")
	}
	return b.String()
}
