// Package change says what a change to a project means for the team's agents, the worst first.
//
// A [Report] has a [Group] for each server, and one each for the policy, the client entries that no
// lock covers and the ledger. A group's [Item]s are one line each, and its [Detail]s are word diffs.
// It describes, and leaves judging to package gate.
//
// Title, Text and Same are this package's own words. Every other string is foreign: its secrets are
// masked and its length is bounded here, and whoever prints it makes it inert.
package change

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/worddiff"
)

// A Weight says how much of a reviewer's attention something needs.
type Weight string

// The weights.
const (
	// Risk gives agents or a server more than they had, or cannot be shown whole.
	Risk Weight = "risk"
	// Review changes what runs, or what the model reads.
	Review Weight = "review"
	// Info takes something away, or is a record.
	Info Weight = "info"
)

// Weights lists the weights, from the worst.
func Weights() []Weight { return []Weight{Risk, Review, Info} }

func (w Weight) rank() int { return slices.Index(Weights(), w) }

// A Report is the change to one project.
type Report struct {
	// Base is the commit, as the user named it.
	Base   string   `json:"base"`
	Groups []*Group `json:"groups"`
}

// A Group is what changed in one thing.
type Group struct {
	// Title is "server updated" or the like. Name says which server, and Note which release.
	Title string `json:"title"`
	Name  string `json:"name,omitzero"`
	Note  string `json:"note,omitzero"`
	Items []Item `json:"items"`
	// Same names what a reviewer would ask about, and has not changed.
	Same    []string `json:"unchanged,omitempty"`
	Details []Detail `json:"details,omitempty"`

	err error
}

// An Item is one kind of change, and the things that it happened to.
type Item struct {
	Weight Weight   `json:"weight"`
	Text   string   `json:"text"`
	Names  []string `json:"names,omitempty"`
}

// A Detail is one value that differs.
type Detail struct {
	Label string        `json:"label"`
	Words worddiff.Diff `json:"words"`
	// Technical marks a part of a schema that is neither prose nor a parameter. A page may fold it.
	Technical bool `json:"technical,omitzero"`
}

// Compare reports the change from base, which is named ref, to head. What cannot be parsed is an
// item, since the change may be the one that mends it. The error matches [finding.ErrNotChecked].
func Compare(ref string, base, head *gate.Side) (*Report, error) {
	s := sides{base, head}
	var groups []*Group
	for _, name := range ServerNames(base.Stack, head.Stack) {
		groups = append(groups, s.server(name))
	}
	return newReport(ref, append(groups, s.policy(), s.entries(), s.ledger()))
}

// Servers is [Compare] for the named servers alone. Of a new one, the details are its prose.
func Servers(ref string, base, head *gate.Side, names []string) (*Report, error) {
	var groups []*Group
	for _, name := range names {
		g := sides{base, head}.server(name)
		if base.Entry(name) == nil {
			// All of a new server is new, and its schemas would fill screens.
			g.Details = slices.DeleteFunc(g.Details, func(d Detail) bool {
				return !strings.HasSuffix(d.Label, "description") && !strings.HasSuffix(d.Label, "instructions")
			})
		}
		groups = append(groups, g)
	}
	return newReport(ref, groups)
}

func newReport(ref string, groups []*Group) (*Report, error) {
	r := &Report{Base: name(ref)}
	for _, g := range groups {
		if g.err != nil {
			return nil, g.err
		}
		if len(g.Items) > 0 {
			slices.SortStableFunc(g.Items, func(a, b Item) int { return a.Weight.rank() - b.Weight.rank() })
			r.Groups = append(r.Groups, g)
		}
	}
	slices.SortStableFunc(r.Groups, func(a, b *Group) int { return a.Items[0].Weight.rank() - b.Items[0].Weight.rank() })
	return r, nil
}

// Count returns the number of items of a weight.
func (r *Report) Count(w Weight) (n int) {
	for _, g := range r.Groups {
		for _, item := range g.Items {
			if item.Weight == w {
				n++
			}
		}
	}
	return n
}

type sides struct{ base, head *gate.Side }

// read returns a file of each side, nil where it is absent, and whether they differ.
func (s sides) read(g *Group, before, after string) (a, b []byte, differ bool) {
	read := func(side *gate.Side, file string) []byte {
		if file == "" {
			return nil
		}
		data, err := side.Files.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) || g.failed(err) {
			return nil
		}
		return text.LF(data)
	}
	a, b = read(s.base, before), read(s.head, after)
	return a, b, string(a) != string(b)
}

// failed notes err, if there is one.
func (g *Group) failed(err error) bool {
	if errors.Is(err, finding.ErrNotChecked) {
		g.err = err
	} else if err != nil {
		g.add(Risk, "cannot be compared", text.FirstLine(err.Error()))
	}
	return err != nil
}

// add adds names to the item that has that weight and text, which it starts if need be.
func (g *Group) add(w Weight, what string, names ...string) {
	i := slices.IndexFunc(g.Items, func(item Item) bool { return item.Weight == w && item.Text == what })
	if i < 0 {
		i, g.Items = len(g.Items), append(g.Items, Item{Weight: w, Text: what})
	}
	for _, n := range names {
		if n, all := name(n), g.Items[i].Names; len(all) == 0 || all[len(all)-1] != n {
			g.Items[i].Names = append(all, n)
		}
	}
}

// How many code points of a name, and of a detail, are shown. The longest honest descriptions have half as many.
const (
	maxName   = 300
	maxDetail = 10_000
)

// name masks before it clips, since half a secret would not be recognised.
func name(s string) string { return text.Clip(detect.Redact(s), maxName) }

// detail adds a word diff. One that must be cut is a risk, so that padding cannot hide what follows it.
func (g *Group) detail(label, before, after string) {
	words, room := phrases(worddiff.Compare(detect.Redact(before), detect.Redact(after))).Brief(), maxDetail
	for i, s := range words {
		length := utf8.RuneCountInString(s.Text)
		if length > room {
			words = append(words[:i], worddiff.Segment{Op: s.Op, Text: text.Clip(s.Text, room)})
			g.add(Risk, "too long to show whole, so read the file", label)
			break
		}
		room -= length
	}
	if slices.ContainsFunc(words, func(s worddiff.Segment) bool { return s.Op == worddiff.Added && strings.Contains(s.Text, "[redacted]") }) {
		g.add(Review, "partly masked as a secret, so read the file", label)
	}
	g.Details = append(g.Details, Detail{Label: name(label), Words: words})
}

// phrases joins changes that only a word or two keep apart. A sentence that was rewritten shares
// a few words with the old one by chance, and is unreadable if cut at each.
func phrases(words worddiff.Diff) (joined worddiff.Diff) {
	const chance = 12
	var removed, added strings.Builder
	flush := func() {
		joined = append(joined, worddiff.Segment{Op: worddiff.Removed, Text: removed.String()}, worddiff.Segment{Op: worddiff.Added, Text: added.String()})
		removed.Reset()
		added.Reset()
	}
	for i, s := range words {
		if s.Op == worddiff.Kept && (i == 0 || i == len(words)-1 || len(s.Text) > chance) {
			flush()
			joined = append(joined, s)
			continue
		}
		removed.WriteString(pick(s.Op == worddiff.Added, "", s.Text))
		added.WriteString(pick(s.Op == worddiff.Removed, "", s.Text))
	}
	flush()
	return slices.DeleteFunc(joined, func(s worddiff.Segment) bool { return s.Text == "" })
}

// union returns the keys of both maps, sorted.
func union[K cmp.Ordered, V any](a, b map[K]V) []K {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// arrow gives "a → b", or the one that there is.
func arrow(a, b string) string {
	if a == "" || b == "" || a == b {
		return cmp.Or(b, a)
	}
	return fmt.Sprintf("%s → %s", a, b)
}
