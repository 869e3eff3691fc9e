package clients

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/confedit"
)

// A Wrap is a command line of the form LAUNCHER guard run FLAG… -- COMMAND….
type Wrap struct {
	// Launcher is one program, or node and mcpm's script.
	Launcher, Flags, Command []string
}

// SplitWrap takes apart a command line that has the form of a wrap, whoever's it is.
func SplitWrap(words []string) (w Wrap, ok bool) {
	start, end := 1, slices.Index(words, "--")
	if len(words) > 1 && ProgramName(words[0]) == "node" && ProgramName(words[1]) == "index.js" && slices.Contains(words, "--orig-hash") {
		start = 2
	}
	if end < start+2 || end == len(words)-1 || words[start] != "guard" || words[start+1] != "run" {
		return w, false
	}
	return Wrap{words[:start], words[start+2 : end], words[end+1:]}, true
}

// Words returns the command line.
func (w Wrap) Words() []string {
	return slices.Concat(w.Launcher, []string{"guard", "run"}, w.Flags, []string{"--"}, w.Command)
}

// ByMCPM reports whether mcpm is the launcher.
func (w Wrap) ByMCPM() bool { return len(w.Launcher) == 2 || ProgramName(w.Launcher[0]) == "mcpm" }

// ByMCPGate reports whether mcpgate is the launcher, under its own name or that of a download.
func (w Wrap) ByMCPGate() bool { return strings.HasPrefix(ProgramName(w.Launcher[0]), program) }

// Words returns the entry's program and arguments as the file spells them, with its variables
// unexpanded. It returns nil for a remote entry, and for one of a form that is not known.
func (e *Entry) Words() []string {
	command, args := e.node.Get("command"), e.node.Get("args")
	nodes := append([]*confedit.Node{command}, args.Children()...)
	switch {
	case e.URL != "" || empty(command) || !empty(args) && (!args.Is(confedit.ArrayKind) || command.Is(confedit.ArrayKind)):
		return nil
	case command.Is(confedit.ArrayKind):
		nodes = command.Items
	}
	return scalars(nodes)
}

func scalars(nodes []*confedit.Node) (words []string) {
	for _, n := range nodes {
		words = append(words, n.Scalar())
	}
	return words
}

// Key tells the entry from the others that its client reads in its file. Without a folder it is the name.
func (e *Entry) Key() string { return strings.TrimSuffix(e.Name+"\x00"+e.Folder, "\x00") }

// Wrappable returns the entries that clients read, those for single folders too, by file.
func (cs Configs) Wrappable() (entries []*Entry) {
	for _, c := range cs {
		entries = slices.Concat(entries, c.Entries, c.local)
	}
	return slices.DeleteFunc(entries, func(e *Entry) bool { return e.Ignored != "" || e.Parked })
}

// Find returns the entry with that [Entry.Key] that the client reads, or nil. c may be nil.
func (c *Config) Find(key string) *Entry {
	if c != nil {
		for _, e := range (Configs{c}).Wrappable() {
			if e.Key() == key {
				return e
			}
		}
	}
	return nil
}

// Bytes returns the file as it was read.
func (c *Config) Bytes() []byte { return c.data }

// Version returns the config as it would be with other content, or nil if that cannot be read.
func (c *Config) Version(data []byte) *Config {
	other := &Config{File: c.File, Clients: c.Clients}
	if other.load(func(string) ([]byte, error) { return data, nil }) != nil {
		return nil
	}
	return other
}

// Follows reports whether c is exactly what comes of giving an earlier version, which may be nil, c's command lines.
func (c *Config) Follows(earlier *Config) bool {
	if earlier == nil {
		return false
	}
	data, err := earlier.reworded(c.lines(nil), c)
	return err == nil && bytes.Equal(data, c.data)
}

// lines returns each entry's command line by its key, with some replaced.
func (c *Config) lines(replaced map[string][]string) map[string][]string {
	lines := map[string][]string{}
	for _, e := range (Configs{c}).Wrappable() {
		if lines[e.Key()] = replaced[e.Key()]; lines[e.Key()] == nil {
			lines[e.Key()] = e.Words()
		}
	}
	return lines
}

// Reword returns the file with other command lines for the entries with those keys. Where it follows from an
// earlier version, which may be nil, that one is edited, so that a line that is put back has its very bytes.
func (c *Config) Reword(lines map[string][]string, earlier *Config) ([]byte, error) {
	if c.Follows(earlier) {
		return earlier.reworded(c.lines(lines), nil)
	}
	return c.reworded(lines, earlier)
}

// reworded changes only the words before those that the old and the new line end in.
// A list of arguments that is left empty goes, unless it is there in model.
func (c *Config) reworded(lines map[string][]string, model *Config) ([]byte, error) {
	doc, err := confedit.Parse(c.File, c.data)
	if err != nil {
		return nil, err
	}
	for _, e := range (Configs{c}).Wrappable() {
		old, line := e.Words(), lines[e.Key()]
		if old == nil || line == nil || slices.Equal(old, line) {
			continue
		}
		list := append(slices.Clip(e.path), "command")
		if !e.node.Get("command").Is(confedit.ArrayKind) {
			if err := doc.Set(list, confedit.String(line[0])); err != nil {
				return nil, err
			}
			list, old, line = append(slices.Clip(e.path), "args"), old[1:], line[1:]
		}
		switch other := model.Find(e.Key()); {
		case len(line) > 0 || len(old) == 0:
			err = replaceHead(doc, list, old, line)
		case other != nil && other.node.Get("args") != nil:
			err = doc.Set(list, confedit.Array())
		default:
			err = doc.Delete(list...)
		}
		if err != nil {
			return nil, err
		}
	}
	return doc.Bytes(), nil
}

func replaceHead(doc *confedit.Doc, list, old, line []string) error {
	for len(old) > 0 && len(line) > 0 && old[len(old)-1] == line[len(line)-1] {
		old, line = old[:len(old)-1], line[:len(line)-1]
	}
	for range old {
		if err := doc.Delete(append(slices.Clip(list), "0")...); err != nil {
			return err
		}
	}
	return doc.Prepend(list, line...)
}

// Mentions reports whether any key or value in the configs is a server's name. That takes in the
// places that are not read as entries, such as the servers that Claude Code keeps for each folder.
func (cs Configs) Mentions(name string) (found bool) {
	for _, c := range cs {
		if c.Exists {
			c.doc.Get().Walk(func(n *confedit.Node) {
				found = found || n.Key == name || n.Text == name || strings.HasSuffix(n.Text, "="+name) || ProgramName(n.Text) == ProgramName(name)
			})
		}
	}
	return found
}

// Confined reports whether the wrap puts its command in a sandbox.
func (w Wrap) Confined() bool {
	return slices.ContainsFunc(w.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--confine") })
}
