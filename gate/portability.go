package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "portability", In: Verify, Rules: []*finding.Rule{finding.MachinePath, finding.ServerUnpinned}, Run: checkPortability})
}

func checkPortability(p *Pass) error {
	m := p.Head.Manifest
	for _, name := range p.Head.managed() {
		server := m.Servers[name]
		for _, v := range values(server) {
			// A container's own arguments and variables are paths inside it.
			if p.Head.personal == nil && machinePath(v.text) && (server.Kind() != lock.OCI || slices.Contains(v.keys, "engineArgs")) {
				p.Report(finding.MachinePath.At(v.span(m.Doc, name), "server %q has a path of one machine in %s", name, v.id()).About(name, v.id()))
			}
		}
		if server.Kind() == lock.Command && !p.Head.runsOwnCode(server) {
			p.Report(finding.ServerUnpinned.At(m.Doc.Value("servers", name, "command"), "the code that %q runs cannot be pinned", name).About(name, ""))
		}
	}
	return nil
}

// machinePath reports whether s is, or gives an option, a path in somebody's home or on a drive.
// One such as /tmp or /usr/bin is the same on most machines.
func machinePath(s string) bool {
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(s, `\`, "/"), func(r rune) bool { return strings.ContainsRune(`=,; "'`, r) }) {
		word = strings.TrimPrefix(strings.TrimPrefix(word, "file://"), "sqlite:///")
		if len(word) > 3 && 'a' <= word[0]|0x20 && word[0]|0x20 <= 'z' && word[1:3] == ":/" && word[3] != '/' {
			return true
		}
		if slices.ContainsFunc([]string{"/home/", "/Users/", "/root/", "/Volumes/", "/mnt/c/"}, func(top string) bool { return strings.HasPrefix(word, top) }) {
			return true
		}
	}
	return false
}

// runsOwnCode reports whether a command names a file of the project, or a path in it that may be built.
func (s *Side) runsOwnCode(server *lock.Server) bool {
	const root = "${" + lock.WorkspaceFolder + "}"
	return slices.ContainsFunc(append([]string{server.Command}, server.Args...), func(word string) bool {
		if word = strings.ReplaceAll(word, `\`, "/"); strings.HasPrefix(word, "./") || strings.HasPrefix(word, root+"/") {
			return true
		}
		found, _ := s.has(path.Join(".", strings.TrimPrefix(server.Cwd, root), word)) // most words are no path at all
		return found
	})
}
