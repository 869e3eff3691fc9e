package policy

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/policy/shell"
)

// A request is one call, with what is worked out once for all its parts.
type request struct {
	policy *Policy
	call   *Call
	disk   Disk
	// abstract says that the input is unknown.
	abstract bool
	// line is the whole shell line, and lineTests the patterns already tried on it.
	line      string
	lineTests map[*glob]bool

	rootNames, homeNames []string
	absolute             map[string][]string
	gitDir               *string
	hints                value
}

// A role says which rules judge a part.
type role uint8

const (
	// needsPermit parts are judged by every rule.
	needsPermit role = iota
	// forbidsOnly parts need no permit of their own.
	forbidsOnly
	// onMatch parts are other readings of a line. A forbid counts only if a test of the command
	// matched, or "forbid unless it is git" would refuse "(git status)".
	onMatch
	// operand parts are the files among a command's or tool's arguments, for rules that read context.access.
	operand
)

// A part is one thing that a call does.
type part struct {
	*request
	role    role
	tool    tool
	input   *object
	command *shell.Command
	file    *file
	// inputIsLiteral says that input.command is not a shell line for certain, and is compared as it is.
	inputIsLiteral bool
	// hit records, for the rule being evaluated, that a loose test of the command matched.
	hit    bool
	others map[string]*file
}

// parts splits the call.
func (r *request) parts() ([]part, error) {
	input, err := newObject(r.call.Input)
	if err != nil {
		return nil, fmt.Errorf("the tool's input is not JSON: %w", err)
	}
	whole := part{request: r, tool: toolOf(r.call), input: input}
	switch {
	case whole.tool.name == "Bash" || whole.tool.name == "PowerShell":
		r.line = commandLine(input)
		return whole.shellParts(needsPermit)
	case whole.tool.bare == "":
		whole.file = whole.builtinFile()
		if names, _ := input.text("glob"); whole.tool.name == "Grep" && names != "" {
			searched := whole
			searched.role, searched.file = operand, r.newFile(filepath.Join(whole.file.Path, strings.TrimRight(names, "*")), shell.Reading)
			return []part{whole, searched}, nil
		}
		return []part{whole}, nil
	}
	return whole.foreignParts()
}

// commandLine returns input.command, which some clients give as a list of arguments.
func commandLine(input *object) string {
	line, isText := input.text("command")
	if m := input.members["command"]; m != nil && !isText {
		var words []string
		eachElement(m.raw, func(element []byte) {
			if word, _ := decodeValue(element); word != nil {
				words = append(words, text.ShellWord(word.String()))
			}
		})
		return strings.Join(words, " ")
	}
	return line
}

func (r *request) newFile(name string, access shell.Access) *file {
	return &file{File: shell.File{Path: name, Dir: r.call.Dir, Access: access}, in: r}
}

// listing is the access of Glob, which sees names and no content.
const listing shell.Access = "list"

func (at *part) builtinFile() *file {
	access, name := shell.Reading, ""
	// The tool's own member comes last, so that no other can stand in for it.
	for _, member := range []string{"path", "notebook_path", "file_path", mainMember(at.tool)} {
		if s, ok := at.input.text(member); ok {
			name = s
		}
	}
	switch at.tool.name {
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		access = shell.Write
	case "Glob", "LS":
		access = listing
		if pattern, _ := at.input.text("pattern"); shell.IsAbs(pattern) || strings.HasPrefix(pattern, "../") {
			fixed, _, _ := strings.Cut(pattern, "*")
			name = absolute(absolute(at.call.Dir, name), fixed)
		}
	case "Read", "NotebookRead", "Grep":
	default:
		return nil
	}
	f := at.newFile(name, access)
	f.Unsure = name == "" && access != listing && at.tool.name != "Grep"
	return f
}

// shellParts splits the line. role is that of its commands, which for another tool than Bash are a guess.
func (at *part) shellParts(commands role) ([]part, error) {
	line, err := shell.Read(at.line, shell.Place{Dir: at.call.Dir, Root: at.call.Root, Home: at.home()})
	if err != nil {
		return nil, err
	}
	parts := make([]part, 0, len(line.Commands)+len(line.Files)+len(line.Pipelines)+1)
	add := func(role role, c *shell.Command, f *file) {
		parts = append(parts, part{request: at.request, role: role, tool: at.tool, input: at.input, command: c, file: f})
	}
	whole := &shell.Command{Text: at.line, Plain: at.line}
	if !slices.ContainsFunc(line.Commands, func(c *shell.Command) bool { return !c.Guessed }) {
		add(commands, whole, nil)
	}
	for _, c := range line.Commands {
		if c.Guessed {
			add(onMatch, c, nil)
		} else {
			add(commands, c, nil)
		}
	}
	if at.policy.reads&readsCommand != 0 && parts[0].command.Text != at.line {
		add(onMatch, whole, nil)
		for _, pipeline := range line.Pipelines {
			add(onMatch, &shell.Command{Text: pipeline, Plain: pipeline}, nil)
		}
	}
	for _, named := range line.Files {
		isWrite := named.Redirected && commands == needsPermit
		if !isWrite && at.policy.reads&readsAccess == 0 {
			continue
		}
		for _, f := range at.expand(named) {
			if !isWrite {
				add(operand, f.By, f)
				continue
			}
			write := part{request: at.request, tool: tool{name: "Write"}, input: objectOf("file_path", f.Path, "content", f.Content), file: f}
			if f.Guessed {
				write.role = forbidsOnly
			}
			parts = append(parts, write)
		}
	}
	return parts, nil
}

// expand returns the file, and those that its wildcards stand for.
func (r *request) expand(named shell.File) []*file {
	files := []*file{{File: named, in: r}}
	if !named.Glob || named.Unsure {
		return files
	}
	pattern := filepath.Clean(absolute(named.Dir, named.Path))
	matches := r.disk.Glob(pattern)
	if named.Tree && filepath.Base(pattern) == "*" {
		matches = append(matches, filepath.Dir(pattern)) // all that is in a folder is as good as the folder
	}
	for _, match := range matches {
		named.Path = match
		files = append(files, &file{File: named, in: r})
	}
	return files
}

// foreignParts splits a call to an MCP tool, or to one that is not in the vocabulary: a part for each path.
func (at *part) foreignParts() ([]part, error) {
	var parts []part
	at.inputIsLiteral = true
	if at.policy.reads&readsPath != 0 {
		at.pathsIn(at.input, 0, func(member, name string) {
			if len(parts) > shell.MaxFiles {
				return
			}
			p := *at
			p.file = at.newFile(name, at.foreignAccess(member))
			p.file.Tree = p.file.Access == shell.Delete
			parts = append(parts, p)
		})
	}
	if len(parts) > shell.MaxFiles {
		return nil, fmt.Errorf("the call names more than %d files, too many to judge", shell.MaxFiles)
	}
	if len(parts) == 0 {
		parts = append(parts, *at)
	}
	if at.line, _ = at.input.text("command"); at.line == "" || at.policy.reads == 0 {
		return parts, nil
	}
	guesses, err := at.shellParts(onMatch)
	if err == nil && guesses[0].command.Text == at.line {
		for i := range parts {
			parts[i].command = guesses[0].command
		}
	}
	return append(parts, guesses...), err
}

// pathsIn finds the members that, by their names, hold paths.
func (at *part) pathsIn(o *object, depth int, found func(member, name string)) {
	const maxDepth = 2
	for _, member := range slices.Sorted(maps.Keys(o.members)) {
		raw := o.members[member].raw
		if kind := raw[0]; kind == '"' && !namesPath(member) || kind != '"' && kind != '[' && kind != '{' {
			continue
		}
		eachElement(raw, func(element []byte) {
			if element[0] == '{' && depth < maxDepth {
				inner, _ := newObject(element)
				at.pathsIn(inner, depth+1, found)
			} else if element[0] == '"' && namesPath(member) {
				v, _ := decodeValue(element)
				if name, ok := localPath(v.String()); ok && (member != "source" || !strings.Contains(name, "\n")) { // "source" may be code
					found(member, name)
				}
			}
		})
	}
}

// eachElement visits the elements of a JSON array, or any other value itself.
func eachElement(raw []byte, visit func([]byte)) {
	if raw[0] != '[' {
		visit(raw)
		return
	}
	d := newDecoder(raw)
	for _, err := d.ReadToken(); err == nil && d.PeekKind() != ']'; {
		var element []byte
		if element, err = d.ReadValue(); err == nil {
			visit(element)
		}
	}
}

func namesPath(member string) bool {
	member = strings.TrimSuffix(strings.ToLower(member), "s")
	for _, suffix := range []string{"path", "file", "filename", "file_name", "dir", "directory", "folder"} {
		if strings.HasSuffix(member, suffix) {
			return member != "xpath" && member != "jsonpath" && member != "profile"
		}
	}
	return slices.Contains([]string{"source", "src", "destination", "dest", "dst", "target", "uri"}, member)
}

func localPath(s string) (string, bool) {
	if !strings.Contains(s, "://") {
		return s, s != ""
	}
	u, err := url.Parse(s)
	if err != nil || u.Scheme == "" {
		return s, true
	}
	if filepath.VolumeName(strings.TrimPrefix(u.Path, "/")) != "" {
		u.Path = u.Path[1:] // file:///C:/a
	}
	return u.Path, u.Scheme == "file"
}

// foreignAccess tells what a tool does to a path from the words of its name, which the hook and the
// relay both see, and then from its annotations.
func (at *part) foreignAccess(member string) shell.Access {
	if slices.ContainsFunc([]string{"repo", "project", "root", "work"}, func(s string) bool { return strings.HasPrefix(member, s) }) {
		return listing // the place where the tool acts, not the thing it acts on
	}
	var spaced strings.Builder
	for _, c := range at.tool.bare {
		if unicode.IsUpper(c) || !unicode.IsLetter(c) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(c) {
			spaced.WriteRune(unicode.ToLower(c))
		}
	}
	source := slices.ContainsFunc([]string{"source", "src", "old", "from"}, func(s string) bool { return strings.HasPrefix(member, s) })
	for word := range strings.FieldsSeq(spaced.String()) {
		switch word {
		case "read", "get", "search", "find", "view":
			return shell.Reading
		case "list":
			return listing
		case "delete", "remove", "rm", "unlink", "trash":
			return shell.Delete
		case "move", "rename", "mv":
			if source {
				return shell.Delete
			}
			return shell.Write
		case "write", "edit", "create", "append", "update", "replace", "patch", "put", "save", "insert", "modify", "overwrite",
			"push", "copy", "cp", "download", "export", "truncate", "chmod", "editor":
			if !source {
				return shell.Write
			}
		}
	}
	if hints, _ := at.annotations().(*object); hints.get("destructiveHint") == types.True && hints.get("readOnlyHint") != types.True && !source {
		return shell.Write
	}
	return shell.Reading
}

func (r *request) annotations() value {
	if r.hints == nil {
		r.hints, _ = newObject(r.call.Annotations) // what could be read of it is used
	}
	return r.hints
}

func (r *request) lineMatches(g *glob) bool {
	matched, ok := r.lineTests[g]
	if !ok {
		if r.lineTests == nil {
			r.lineTests = map[*glob]bool{}
		}
		matched = g.match(r.line)
		r.lineTests[g] = matched
	}
	return matched
}

// fileIn returns the file that a member of the input names, or nil.
func (at *part) fileIn(member string) *file {
	s, _ := at.input.text(member)
	name, ok := localPath(s)
	switch {
	case at.file != nil && at.file.Path == s && s != "":
		return at.file
	case !ok:
		return nil
	case at.others[member] == nil:
		if at.others == nil {
			at.others = map[string]*file{}
		}
		at.others[member] = at.newFile(name, shell.Reading)
	}
	return at.others[member]
}

func (at *part) access() string {
	if at.file == nil {
		return ""
	}
	return string(at.file.Access)
}

func (at *part) inPolicy() bool {
	s := at.policy.sources
	return at.file != nil && (at.file.is(s.TestsPath(), true) || s.Path != "." && at.file.under(s.Path, true) ||
		slices.ContainsFunc(s.Files, func(f Source) bool { return at.file.is(f.Name, true) }))
}

func (at *part) commandOrNone() *shell.Command {
	if at.command == nil {
		return &shell.Command{}
	}
	return at.command
}

func (at *part) args() (args []string) {
	words := at.commandOrNone().Words
	for _, w := range words[min(1, len(words)):] {
		args = append(args, w.Text)
	}
	return args
}

func (at *part) branches() []string {
	if at.command == nil {
		for _, member := range []string{"target_branch", "branch", "base"} {
			if branch, ok := at.input.text(member); ok && at.tool.bare != "" {
				return []string{strings.TrimPrefix(branch, "refs/heads/")}
			}
		}
		return nil
	}
	branches, dir := at.command.Branches()
	for i, branch := range branches {
		if branch != shell.CurrentBranch {
			continue
		}
		if branches[i] = at.disk.Branch(dir); branches[i] == "" {
			branches[i] = shell.Unknown
		}
	}
	return branches
}

func (at *part) hosts() (hosts []string) {
	var urls []string
	if at.command != nil {
		urls = at.command.URLs()
	} else if address, ok := at.input.text("url"); ok {
		urls = []string{address}
	}
	if prompt, _ := at.input.text("prompt"); at.tool.name == "WebFetch" && len(urls) == 0 {
		urls = slices.DeleteFunc(strings.Fields(prompt), func(word string) bool { return !strings.Contains(word, "://") })
	}
	for _, address := range urls {
		hosts = append(hosts, hostOf(address))
	}
	return hosts
}

// hostOf returns a URL's host. One that parsers would disagree on may be any.
func hostOf(address string) string {
	address = strings.TrimSpace(address)
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	u, err := url.Parse("//" + address)
	if err != nil || u.Hostname() == "" || strings.ContainsFunc(u.Hostname(), func(c rune) bool { return c == '$' || c > unicode.MaxASCII }) {
		return shell.Unknown
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

func (at *part) methods() []string {
	if at.command != nil {
		return nonEmpty(at.command.Method())
	}
	if method, ok := at.input.text("method"); ok && at.tool.name != "Bash" {
		return nonEmpty(method)
	}
	if _, ok := at.input.text("url"); ok || at.tool.name == "WebFetch" {
		return []string{"GET"}
	}
	return nil
}
