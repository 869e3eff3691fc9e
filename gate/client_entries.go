package gate

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "client configs", In: Verify | Setup, Run: checkClientEntries, Rules: []*finding.Rule{
		finding.ClientEntryEdited, finding.ClientEntryMissing, finding.ClientEntryUndeclared, finding.ServerUnguarded, finding.ServerLoosened,
	}})
}

func checkClientEntries(p *Pass) error {
	if !p.Head.Declared() {
		return nil
	}
	differences, err := p.Head.differences()
	var baseErr error
	before := sync.OnceValue(func() (found []clients.Difference) {
		found, baseErr = p.Base.differences()
		return found
	})
	leftOut := map[string]git.Ignorer{}
	for _, d := range differences {
		var f finding.Finding
		switch server := p.Head.Manifest.Servers[d.Server]; d.Kind {
		case clients.Missing:
			if server.Profiles != nil {
				continue // 'up --profile' may have left it out
			}
			if _, asked := leftOut[d.File]; !asked {
				leftOut[d.File] = p.leftOut(d.File)
			}
			f = finding.ClientEntryMissing.At(d.Span, "%s has no entry for %q", d.File, d.Server)
			switch leftOut[d.File] {
			case git.ByProject:
				continue
			case git.ByUser:
				f = forceAdd(f, d.File)
			}
		case clients.Edited:
			f = finding.ClientEntryEdited.At(d.Span, "entry %q differs from what the lock gives, in %q", d.Name, d.Field)
		case clients.Disabled:
			f = finding.ClientEntryEdited.At(d.Span, "server %q is disabled, but this entry would start it", d.Server)
		case clients.Inexpressible:
			f = finding.ClientEntryEdited.At(d.Span, "%s cannot hold the entry that the lock gives for %q: %s", d.File, d.Server, d.Reason).
				Fixf("remove the server's 'guard: false', or leave %s out of its 'clients', and run 'mcpgate up'", d.Client)
		case clients.Stale:
			f = finding.ClientEntryUndeclared.At(d.Span, "entry %q is no longer wanted by the manifest", d.Name).Fixf("run 'mcpgate up'")
		case clients.Undeclared:
			f = finding.ClientEntryUndeclared.At(d.Span, "entry %q is not in the manifest, for %s", d.Name, d.Client)
		case clients.Direct:
			f = finding.ServerUnguarded.At(d.Span, "entry %q starts its server without mcpgate", d.Name).Fixf("run 'mcpgate up'")
			if p.compares() && !slices.ContainsFunc(before(), func(old clients.Difference) bool {
				return old.File == d.File && old.Name == d.Name && old.Entry != nil && !guards(old.Entry)
			}) {
				f = finding.ServerLoosened.At(d.Span, "entry %q is newly unguarded", d.Name)
			}
		default:
			continue
		}
		// mcpm never held a project's configs to its lock, so its projects pass as they did.
		if (p.Head.mcpms() || p.Head.personal != nil) && d.Kind == clients.Undeclared {
			f.Level = finding.Warning
		}
		p.Report(f.About(cmp.Or(d.Server, d.Name), d.File))
	}
	if errors.Is(baseErr, finding.ErrNotChecked) {
		return baseErr
	}
	return err
}

func guards(e *clients.Entry) bool {
	_, _, ok := e.Guards()
	return ok
}

// differences compares the side's client configs with its stack, as 'up' does.
func (s *Side) differences() ([]clients.Difference, error) {
	configs, err := s.configs()
	if err != nil {
		return nil, err
	}
	var opts clients.Options
	if s.personal != nil {
		opts = *s.personal
	} else if s.ManifestName != lock.ManifestName {
		opts.RunArgs = []string{"--file", s.ManifestName}
	}
	return configs.Compare(s.Stack, opts), nil
}
