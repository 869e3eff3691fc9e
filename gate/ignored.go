package gate

import (
	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/git"
)

// leftOut says what keeps a client's file out of the head, if the head lacks it. Many teams ignore
// their editors' folders. Each clone then gets such a file from 'up', and its absence is no drift.
func (p *Pass) leftOut(name string) git.Ignorer {
	if has, err := p.Head.has(name); has || err != nil || p.Ignored == nil {
		return git.NotIgnored
	}
	return p.Ignored(name)
}

// forceAdd extends the fix of a finding on a file that this user's own settings ignore.
func forceAdd(f finding.Finding, name string) finding.Finding {
	return f.Fixf("%s, and 'git add --force %s', which your own git settings ignore", f.Fix, name)
}
