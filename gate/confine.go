package gate

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "sandbox", In: Verify | Audit, Run: checkSandbox, Rules: []*finding.Rule{
		finding.DangerousGrant, finding.ConfineIneffective, finding.ConfineEvaded,
	}})
}

func checkSandbox(p *Pass) error {
	m := p.Head.Manifest
	for name, server := range m.Servers {
		at := func(keys ...string) finding.Span { return m.Doc.Value(append([]string{"servers", name}, keys...)...) }
		permissions := or(server.Permissions, lock.Permissions{})
		for access, templates := range map[string]lock.Words{"read": permissions.Read, "write": permissions.Write} {
			for i, template := range templates {
				if e := model().Exposes(sandbox.Grant{Path: onModel(template), Write: access == "write"}); e != nil {
					p.Report(finding.DangerousGrant.At(at("permissions", access, strconv.Itoa(i)), "server %q may %s %s, and so %s", name, access, template, e).
						About(name, access+":"+template))
				}
			}
		}
		ineffective := func(key, why string) {
			p.Report(finding.ConfineIneffective.At(at(key), "server %q: %s", name, why).About(name, key))
		}
		kind := p.Head.Kind(name)
		confine, outside := m.Confinement(server), server.Unmanaged != "" || !server.Guarded()
		checkContainer(p, name, server.EngineArgs, confine.On(), "engineArgs")
		for client, override := range server.Overrides {
			checkContainer(p, name, override.EngineArgs, confine.On(), "overrides", client, "engineArgs")
		}
		narrowed := !permissions.Online() || !slices.Contains(permissions.Reads(), "${"+lock.WorkspaceFolder+"}")
		switch {
		case kind == lock.URL || kind == lock.OCI:
			if kind == lock.URL && server.Confine.On() {
				ineffective("confine", "it is remote, so there is nothing to confine")
			} else if permissions.Read != nil || permissions.Write != nil {
				ineffective("permissions", "grants of files apply to no remote or container")
			} else if kind == lock.OCI && narrowed && !confine.On() {
				ineffective("permissions", "its permissions narrow nothing without 'confine: true'")
			}
		case outside && confine == lock.ConfineRequired:
			p.Report(finding.ConfineEvaded.At(at(), "server %q must be confined, but is started without mcpgate", name).About(name, ""))
		case outside && confine.On():
			ineffective("confine", "it is started without mcpgate, and so without a sandbox")
		case server.Confine == lock.ConfineOff && confine.On():
			ineffective("confine", "'confine: false' is overridden by 'policy.confine: required'")
		case narrowed && !confine.On():
			ineffective("permissions", "its permissions narrow nothing without 'confine: true'")
		}
	}
	return nil
}

// checkContainer judges a container's options as it does grants. Where nothing claims that the
// server is confined they only warn, and it may change the project as any unconfined server may.
func checkContainer(p *Pass, name string, words lock.Words, confined bool, keys ...string) {
	for _, option := range sandbox.EngineOptions(words) {
		at := p.Head.Manifest.Doc.Value(slices.Concat([]string{"servers", name}, keys, []string{strconv.Itoa(option.Word)})...)
		source, _ := option.Mount()
		grant := sandbox.Grant{Path: onModel(source.Path), Write: source.Write}
		// A source that starts with none of these is a volume's name.
		mounts := strings.IndexAny(source.Path, "/.~$") == 0 && (confined || !safefile.Within(model().Root, grant.Path))
		var f finding.Finding
		switch e := model().Exposes(grant); {
		case option.Escapes():
			shown := strings.TrimSuffix(option.Name+"="+option.Value, "=")
			f = finding.DangerousGrant.At(at, "server %q can leave its container, by %s", name, shown).About(name, shown).Fixf("remove the option")
		case mounts && e != nil:
			f = finding.DangerousGrant.At(at, "server %q mounts %s, and so %s", name, source.Path, e).About(name, "mount:"+source.Path)
		default:
			continue
		}
		if !confined {
			f.Level = finding.Warning
		}
		p.Report(f)
	}
}

// model is the machine on which grants are judged, so that the verdict is the same on every real one.
func model() sandbox.Places {
	return sandbox.Places{Home: "/home/user", Root: "/home/user/~src/~project", Data: "/home/user/.mcpm/projects/~project/data/~server"}
}

// onModel returns the path that a grant names there. A variable counts as its default, or else as a place of its own.
func onModel(template string) string {
	at := model()
	folders := map[string]string{lock.WorkspaceFolder: at.Root, "PWD": at.Root, lock.DataDir: at.Data, lock.UserHome: at.Home, "HOME": at.Home, "USERPROFILE": at.Home}
	name, _ := lock.ParseTemplate(template).Expand(func(ref lock.Part) (string, error) {
		if folder, known := folders[ref.Name]; known {
			return folder, nil
		}
		return or(ref.Default, "/"+ref.String()), nil
	})
	if name == "~" || strings.HasPrefix(name, "~/") {
		return path.Join(at.Home, name[1:])
	} else if !path.IsAbs(name) {
		return path.Join(at.Root, name)
	}
	switch steps := strings.Split(path.Clean(name), "/"); steps[1] {
	case "root":
		return path.Join(at.Home, path.Join(steps[2:]...))
	case "home", "Users":
		return path.Join(at.Home, path.Join(steps[min(3, len(steps)):]...))
	}
	return path.Clean(name)
}

// widens reports whether after has a grant that none in before covers. What a variable holds is not known.
func widens(before, after lock.Words) bool {
	known := func(template string) bool {
		return !slices.ContainsFunc(lock.ParseTemplate(template), func(p lock.Part) bool { return p.Scope != lock.Text && p.Scope != lock.Folder }) && !path.IsAbs(template)
	}
	return slices.ContainsFunc(after, func(now string) bool {
		return !slices.ContainsFunc(before, func(old string) bool {
			return old == now || known(old) && known(now) && safefile.Within(onModel(old), onModel(now))
		})
	})
}
