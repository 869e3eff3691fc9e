package lock

import (
	"path"
	"slices"
	"strings"
)

const projectTemplate = "${" + WorkspaceFolder + "}"

// Reads returns all that the server may read but not write. That includes the project, unless
// 'read' is an empty list or names a part of it. p may be nil, here and below.
func (p *Permissions) Reads() Words {
	if p == nil {
		return Words{projectTemplate}
	}
	if p.Read != nil && len(p.Read) == 0 || slices.ContainsFunc(p.Read, inProject) {
		return p.Read
	}
	return append(Words{projectTemplate}, p.Read...)
}

// Writes returns what the server may write, besides its own folders.
func (p *Permissions) Writes() Words {
	if p == nil {
		return nil
	}
	return p.Write
}

// Online reports whether the server may use the network.
func (p *Permissions) Online() bool { return p == nil || p.Network == nil || *p.Network }

func inProject(template string) bool {
	if rest, rooted := strings.CutPrefix(template, projectTemplate); rooted {
		template = "." + rest
	}
	first, _, _ := strings.Cut(template, "/")
	rooted := first == "" || first == "~" || strings.HasPrefix(first, "${") || strings.HasSuffix(first, ":")
	return !rooted && !strings.HasPrefix(path.Clean(template)+"/", "../")
}

// Confinement returns the setting that holds for a server. A policy that requires the sandbox has no exceptions.
func (m *Manifest) Confinement(server *Server) Confine {
	if server.Confine == "" || m.Policy.Confine == ConfineRequired {
		return m.Policy.Confine
	}
	return server.Confine
}

// On reports whether the setting asks for the sandbox.
func (c Confine) On() bool { return c == ConfineOn || c == ConfineRequired }
