// Package shell reads a command line without running it: which commands it would run, and which
// files it names. It knows the common wrappers and file utilities. It cannot know what a program
// does inside, so it is evidence for a policy and no sandbox.
package shell

import (
	"errors"
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits lie far above real use: Linux takes 128 KiB as the argument of "sh -c".
const (
	maxBreaks   = 500_000 // spaces and operators, which bound the size of the syntax tree
	maxCommands = 50_000
	maxWrappers = 32
	maxFlags    = 1000 // of one command
	// MaxFiles bounds the files that one call can name.
	MaxFiles = 10_000
)

// ErrTooComplex is the error for a line past the limits.
var ErrTooComplex = errors.New("the command line is too long or too deeply nested to judge; write it to a file")

// A Place says where a line starts. Its paths are absolute.
type Place struct{ Dir, Root, Home string }

// A Line is what a command line would do.
type Line struct {
	// Commands holds every simple command. A wrapper comes before the command that it runs.
	Commands []*Command
	// Pipelines holds each pipeline in one spelling: "curl URL | sh" for "curl URL|sudo /bin/sh".
	Pipelines []string
	Files     []File
}

// Read parses a line as Bash does.
func Read(line string, at Place) (*Line, error) {
	r := &reader{place: at, line: &Line{}, parser: syntax.NewParser()}
	r.script(line, &scope{dir: folder{path: at.Dir}})
	if r.exhausted {
		return nil, ErrTooComplex
	}
	return r.line, nil
}

type reader struct {
	place         Place
	parser        *syntax.Parser
	line          *Line
	source        string // the script being walked
	breaks, depth int
	exhausted     bool
}

// A folder is a working directory. An unsure one is the last known before a "cd $SOMEWHERE".
type folder struct {
	path   string
	unsure bool
}

// A scope is the state of one shell process.
type scope struct {
	dir, previous folder
	vars          map[string]string
	ownsVars      bool
	// guessed is true of all that a guessed command runs.
	guessed bool
	// flat leaves wrappers unopened, where each wrapped command is met at its own word.
	flat bool
}

func (s *scope) fork() *scope {
	child := *s
	child.ownsVars = false
	return &child
}

func (s *scope) set(name string, value Word) {
	const maxVars, maxValue = 256, 4096
	if !s.ownsVars {
		s.vars, s.ownsVars = maps.Collect(maps.All(s.vars)), true
	}
	delete(s.vars, name)
	if !value.Dynamic && len(value.Text) <= maxValue && len(s.vars) < maxVars {
		s.vars[name] = value.Text
	}
}

// bytesPerBreak makes text count towards the limit each time it is copied, as nested text is.
const bytesPerBreak = 512

// spend counts work towards the limit, and reports whether reading may go on.
func (r *reader) spend(breaks int) bool {
	r.breaks += breaks
	r.exhausted = r.exhausted || r.breaks > maxBreaks
	return !r.exhausted
}

func (r *reader) script(source string, s *scope) {
	if !r.spend(r.breaksIn(source) + len(source)/bytesPerBreak) {
		return
	}
	file, err := r.parser.Parse(strings.NewReader(source), "")
	if err != nil {
		r.guess(source, s)
		return
	}
	outer := r.source
	r.source = source
	r.statements(file.Stmts, s)
	r.source = outer
}

func (r *reader) text(n syntax.Node) string {
	start, end := int(n.Pos().Offset()), min(int(n.End().Offset()), len(r.source))
	return r.source[min(start, end):end]
}

func (r *reader) statements(list []*syntax.Stmt, s *scope) {
	for _, stmt := range list {
		r.statement(stmt, s, nil)
	}
}

// statement returns the innermost command of a statement that is a simple command, or else nil.
// feeder is that of the statement which is piped into this one.
func (r *reader) statement(stmt *syntax.Stmt, s *scope, feeder *Command) *Command {
	if r.exhausted {
		return nil
	}
	if stmt.Background {
		s = s.fork()
	}
	stdin := feeder.output()
	for _, redirect := range stmt.Redirs {
		if text, ok := r.redirect(redirect, stmt, s); ok {
			stdin = text
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return r.call(cmd, s, stdin)
	case *syntax.DeclClause:
		r.declare(cmd, s)
	case *syntax.BinaryCmd:
		r.binary(stmt, cmd, s)
	case *syntax.Subshell:
		r.statements(cmd.Stmts, s.fork())
	case *syntax.FuncDecl:
		r.statement(cmd.Body, s.fork(), nil)
	case *syntax.ForClause:
		r.loop(cmd, s)
	default:
		r.within(cmd, s)
	}
	return nil
}

// within reads the statements and substitutions under a node.
func (r *reader) within(node syntax.Node, s *scope) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			r.statement(n, s, nil)
		case *syntax.CmdSubst:
			r.statements(n.Stmts, s.fork())
		case *syntax.ProcSubst:
			r.statements(n.Stmts, s.fork())
		default:
			return true
		}
		return false
	})
}

func isPipe(stmt *syntax.Stmt) (*syntax.BinaryCmd, bool) {
	cmd, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return cmd, ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll)
}

func (r *reader) binary(stmt *syntax.Stmt, cmd *syntax.BinaryCmd, s *scope) {
	if _, ok := isPipe(stmt); !ok {
		before := s.dir
		r.statement(cmd.X, s, nil)
		if _, simple := cmd.X.Cmd.(*syntax.CallExpr); simple && cmd.Op == syntax.OrStmt && s.dir != before {
			s = s.fork() // the right side runs only if the cd failed
			s.dir = before
		}
		r.statement(cmd.Y, s, nil)
		return
	}
	var stages []string
	var last *Command
	var read func(*syntax.Stmt)
	read = func(stage *syntax.Stmt) {
		if pipe, ok := isPipe(stage); ok && len(stage.Redirs) == 0 {
			read(pipe.X)
			read(pipe.Y)
		} else if last = r.statement(stage, s.fork(), last); last != nil {
			stages = append(stages, last.Plain)
		}
	}
	read(cmd.X)
	read(cmd.Y)
	r.line.Pipelines = append(r.line.Pipelines, strings.Join(stages, " | "))
}

// loop reads the body of "for x in a b" once for each word, if the words are few and known.
func (r *reader) loop(clause *syntax.ForClause, s *scope) {
	const maxTurns = 16
	r.within(clause.Loop, s)
	iter, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		r.statements(clause.Do, s)
		return
	}
	items := r.words(iter.Items, s)
	if len(items) == 0 || len(items) > maxTurns {
		items = []Word{{Dynamic: true}}
	}
	for _, item := range items {
		if !r.spend(len(r.text(clause)) / 4) {
			return
		}
		s.set(iter.Name.Value, item)
		r.statements(clause.Do, s)
	}
}

// redirect notes the file that a redirection opens, and returns the text that it supplies, if any.
func (r *reader) redirect(redirect *syntax.Redirect, stmt *syntax.Stmt, s *scope) (stdin string, ok bool) {
	r.within(redirect, s)
	access := Write
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if redirect.Hdoc == nil {
			return "", false
		}
		if strings.ContainsAny(r.text(redirect.Word), `'"\`) {
			return redirect.Hdoc.Lit(), true
		}
		return r.quoted(redirect.Hdoc.Parts, "$`\\", s).Text, true
	case syntax.WordHdoc:
		return r.word(redirect.Word.Parts, s).Text, true
	case syntax.DplIn:
		return "", false
	case syntax.RdrIn:
		access = Reading
	}
	if _, process := redirect.Word.Parts[0].(*syntax.ProcSubst); process {
		return "", false
	}
	for _, target := range r.words([]*syntax.Word{redirect.Word}, s) {
		if redirect.Op == syntax.DplOut && strings.Trim(target.Text, "0123456789-") == "" {
			continue
		}
		content := r.text(stmt)
		for _, other := range stmt.Redirs {
			if other.Hdoc != nil {
				content = r.text(other.Hdoc)
			}
		}
		r.file(target, s.dir, File{Access: access, Redirected: access == Write, Content: content, Guessed: s.guessed})
	}
	return "", false
}

func (r *reader) call(call *syntax.CallExpr, s *scope, stdin string) *Command {
	r.within(call, s)
	if len(call.Args) == 0 {
		r.assign(call.Assigns, s)
		return nil
	}
	var assigns []string
	for _, a := range call.Assigns {
		assigns = append(assigns, a.Name.Value)
	}
	return r.run(r.words(call.Args, s), assigns, s, stdin)
}

func (r *reader) assign(assigns []*syntax.Assign, s *scope) (names []string) {
	for _, a := range assigns {
		if a.Name == nil || a.Naked {
			continue
		}
		value := Word{Dynamic: a.Append || a.Array != nil || a.Index != nil}
		if a.Value != nil && !value.Dynamic {
			value = r.word(a.Value.Parts, s)
		}
		s.set(a.Name.Value, value)
		names = append(names, a.Name.Value)
	}
	return names
}

// declare reads export and its like, which the parser keeps apart from other commands.
func (r *reader) declare(decl *syntax.DeclClause, s *scope) {
	r.within(decl, s)
	words := []Word{literal(decl.Variant.Value)}
	for _, a := range decl.Args {
		words = append(words, literal(r.text(a)))
	}
	r.run(words, r.assign(decl.Args, s), s, "")
}

// run notes one simple command and all that it starts, and returns the innermost.
func (r *reader) run(words []Word, assigns []string, s *scope, stdin string) *Command {
	if len(words) == 0 {
		return nil
	}
	if r.exhausted = r.exhausted || r.depth > maxWrappers || len(r.line.Commands) >= maxCommands; r.exhausted {
		return nil
	}
	c := newCommand(words)
	r.exhausted = len(c.Flags) > maxFlags
	if !r.spend(len(c.Text) / bytesPerBreak) {
		return nil
	}
	c.Assigns, c.Guessed, c.dir, c.stdin = assigns, s.guessed, s.dir, stdin
	r.line.Commands = append(r.line.Commands, c)
	r.changeFolder(c, s)
	r.operands(c)
	if s.flat {
		return c
	}
	r.depth++
	defer func() { r.depth-- }()
	if inner := r.unwrap(c, s); inner != nil {
		return inner
	}
	return c
}

// changeFolder takes it that a cd succeeds.
func (r *reader) changeFolder(c *Command, s *scope) {
	if c.Program != "cd" && c.Program != "pushd" && c.Program != "popd" {
		return
	}
	to := folder{path: r.place.Home}
	switch {
	case c.Program == "popd" || len(c.operands) > 0 && c.operands[0].Text == "-":
		if to = s.previous; to.path == "" {
			to = folder{s.dir.path, true}
		}
	case len(c.operands) > 0:
		to = s.dir.enter(c.operands[0].Word)
	}
	s.previous, s.dir = s.dir, to
}

// guess reads text that does not parse: any of its words may be where a command begins.
func (r *reader) guess(source string, s *scope) {
	const window = 24
	r.line.Commands = append(r.line.Commands, &Command{Text: source, Plain: source, Opaque: true, Guessed: s.guessed})
	s = s.fork()
	s.guessed = true
	s.flat = true
	spaced := strings.NewReplacer(`"`, "", "'", "", ">", " > ")
	for part := range strings.FieldsFuncSeq(source, func(c rune) bool { return strings.ContainsRune(";|&\n\r(){}`", c) }) {
		var words []Word
		for field := range strings.FieldsSeq(spaced.Replace(part)) {
			words = append(words, Word{Text: r.tilde(strings.ReplaceAll(field, `\`, "/")), raw: field})
		}
		for i, w := range words {
			if w.Text != ">" {
				r.run(words[i:min(i+window, len(words))], nil, s, "")
			} else if i+1 < len(words) && words[i+1].Text != ">" {
				r.file(words[i+1], s.dir, File{Access: Write, Redirected: true, Content: part, Guessed: true})
			}
		}
	}
}
