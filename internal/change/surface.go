package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/surfacediff"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// surfaces compares the files, whatever digests the locks claim for them.
func (s sides) surfaces(g *Group, server string, was, is release) {
	same := true
	for _, client := range append([]string{""}, union(was.Overrides, is.Overrides)...) {
		path := func(r release) string {
			_, own := r.Overrides[client]
			return pick(r.exists, lock.SurfacePath(server, pick(own, client, "")), "")
		}
		a, b, differ := s.read(g, path(was), path(is))
		if same = same && !differ && b != nil; b == nil && (differ || is.NotCaptured != "" && len(g.Items) > 0) {
			g.add(Risk, "what it tells the model is not known", cmp.Or(is.NotCaptured, "it has no surface"))
		} else if differ {
			g.surface(pick(client == "", "", " in "+client), g.parse(path(was), a), g.parse(path(is), b))
		}
	}
	g.same(same, "all that it tells the model")
}

func (g *Group) parse(file string, data []byte) *lock.Surface {
	if data != nil {
		if s, err := lock.ParseSurface(file, data); !g.failed(err) {
			return s
		}
	}
	return &lock.Surface{}
}

// An edit is one difference, which many tools may share.
type edit struct {
	surfacediff.Field
	titles []string
}

func (g *Group) surface(where string, before, after *lock.Surface) {
	was, is, start := hints(before), hints(after), len(g.Items)
	var edits []*edit
	known := map[surfacediff.Field]*edit{}
	for _, c := range surfacediff.Compare(before, after) {
		title, short := c.Title()+where, pick(c.Part == "tools", c.Name, c.Title())+where
		switch {
		case c.Name == "":
		case c.Kind == surfacediff.Removed:
			g.add(Info, "removed", short)
			continue
		case c.Part != "tools" && c.Kind == surfacediff.Added:
			g.add(Review, "new", short)
		case c.Kind == surfacediff.Added:
			g.add(pick(is[c.Name] == destructive, Risk, Review), "new tools, "+string(is[c.Name]), short)
		case was[c.Name] != is[c.Name]:
			// Without hints a tool is taken to be destructive, so saying so gives it nothing.
			worse := was[c.Name] == readOnly || was[c.Name] == additive && is[c.Name] != readOnly
			g.add(pick(worse, Risk, Review), fmt.Sprintf("tools now %s (were %s)", is[c.Name], was[c.Name]), short)
		}
		for _, f := range c.Fields {
			if f.Path == "name" && c.Name != "" {
				continue
			}
			// A title that only spells the name out tells the model nothing new.
			if strings.HasSuffix(f.Path, "title") && f.Kind == surfacediff.Added && spellsOut(f.New, c.Name) {
				if c.Kind == surfacediff.Changed {
					g.add(Info, "new titles that repeat the name", short)
				}
				continue
			}
			if c.Kind == surfacediff.Changed || c.Name == "" {
				g.field(short, f)
			}
			if hidden(f.New) > hidden(f.Old) {
				g.add(Risk, "invisible characters in", short)
			}
			if known[f] == nil {
				known[f] = &edit{Field: f}
				edits = append(edits, known[f])
			}
			known[f].titles = append(known[f].titles, title)
		}
	}
	g.same(where == "" && slices.Equal(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(is))), "which tools it has")
	slices.SortStableFunc(g.Items[start:], func(a, b Item) int { return urgency(a) - urgency(b) })
	slices.SortStableFunc(edits, func(a, b *edit) int { return a.rank() - b.rank() })
	for _, e := range edits {
		label := e.titles[0]
		if len(e.titles) > 1 {
			label = fmt.Sprintf("%s and %d more", label, len(e.titles)-1)
		}
		g.detail(strings.TrimSpace(label+" "+pick(e.Path == label, "", e.Path)), e.Old, e.New)
		g.Details[len(g.Details)-1].Technical = e.technical()
	}
}

// spellsOut reports whether a title is the name, but for capitals and blanks: "Read File" for read_file.
func spellsOut(title, name string) bool {
	spaced := strings.NewReplacer("_", " ", "-", " ")
	return name != "" && strings.EqualFold(spaced.Replace(title), spaced.Replace(name))
}

// urgency orders the items of one weight, which would else follow the tools' names.
func urgency(item Item) int {
	words := []string{"instructions", string(destructive), "new tools", "descriptions", "parameters", "tools now", ""}
	return slices.IndexFunc(words, func(word string) bool { return strings.Contains(item.Text, word) })
}

// technical leaves out a value that has prose somewhere inside it, such as a new tool's whole schema.
func (e *edit) technical() bool {
	return e.rank() == 2 && !strings.Contains(e.New, " ") && hidden(e.New) == 0
}

// rank puts first what the model reads as prose.
func (e *edit) rank() int {
	if e.Aspect == surfacediff.Prose {
		return 0
	}
	return pick(e.Parameter != "", 1, 2)
}

func (g *Group) field(item string, f surfacediff.Field) {
	whole := strings.HasSuffix(f.Path, "properties."+f.Parameter) || f.Path == "arguments."+f.Parameter
	switch {
	case f.Path == "instructions":
		g.add(Review, "its instructions to the model changed")
	case f.Aspect == surfacediff.Prose:
		g.add(Review, pick(strings.HasSuffix(f.Path, "title"), "titles changed", "descriptions changed"), item)
	case whole && f.Kind == surfacediff.Added:
		g.add(Review, "new parameters", item+"("+f.Parameter+")")
	case whole && f.Kind == surfacediff.Removed:
		g.add(Info, "parameters removed", item+"("+f.Parameter+")")
	case f.Parameter != "":
		g.add(Review, "parameters changed", item+"("+f.Parameter+")")
	default:
		g.add(Info, "schemas or other fields changed", item)
	}
}

// hidden counts the characters that a reader cannot see, other than white space and an emoji's selector.
func hidden(s string) (n int) {
	for _, r := range s {
		if text.Hidden(r) && !strings.ContainsRune("\n\r\t\ufe0f", r) {
			n++
		}
	}
	return n
}

// A hint is what a tool's annotations claim.
type hint string

const (
	readOnly    hint = "marked read-only"
	additive    hint = "marked as writing"
	destructive hint = "marked destructive"
	unmarked    hint = "unmarked"
)

func hints(s *lock.Surface) map[string]hint {
	all := map[string]hint{}
	for _, tool := range s.Tools {
		annotations := frame.Get(tool.JSON, "annotations")
		reads, destroys := string(frame.Get(annotations, "readOnlyHint")), string(frame.Get(annotations, "destructiveHint"))
		switch {
		case destroys == "true":
			all[tool.Name] = destructive
		case reads == "true":
			all[tool.Name] = readOnly
		case destroys == "false":
			all[tool.Name] = additive
		default:
			all[tool.Name] = unmarked
		}
	}
	return all
}
